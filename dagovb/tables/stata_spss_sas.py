"""The files of Stata, SPSS and SAS."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from dagovb.tables.source import Source, opening
from dagovb.tables.value_labels import labelled


def read_stata(source: Source) -> pd.DataFrame:
    read: Any = partial(pd.read_stata, source.path, convert_categoricals=False)
    with opening("a Stata file"), read(iterator=True, convert_dates=False) as reader:
        frame: pd.DataFrame = reader.read()
        # pandas has no public way to a variable's format, or to the name of its labels.
        named = dict(zip(frame, reader._lbllist, strict=True))
        labels = {name: reader.value_labels().get(named[name], {}) for name in frame}
        formats = dict(zip(frame, reader._fmtlist, strict=True))
        if dates := [str(name) for name in frame if re.match("%(t[cdwmqh]|d)", formats[name])]:
            frame[dates] = read(columns=dates)
    return _with_labels(frame, labels)


def read_spss_or_sas(source: Source) -> pd.DataFrame:
    """Values that an SPSS file declares missing are missing. Times are seconds."""
    suffix = source.path.suffix.lower()
    name, extra = ("an SPSS file", "spss") if "sav" in suffix else ("a SAS file", "sas")
    with opening(name, "pyreadstat", extra):
        import pyreadstat

        kind = {".sas7bdat": "sas7bdat", ".xpt": "xport"}.get(suffix, "sav")
        read = partial(getattr(pyreadstat, f"read_{kind}"), source.path, encoding=source.encoding)
        try:
            frame, about = read(dates_as_pandas_datetime=True)
        except pyreadstat.ReadstatError as error:
            if re.search("convert string|character set", str(error)):
                raise UnicodeError from error
            raise
        # pyreadstat makes a duration a time of day, which drops its whole days.
        if durations := [name for name in frame if infer_dtype(frame[name].dropna()) == "time"]:
            frame[durations] = read(usecols=durations, disable_datetime_conversion=True)[0]
    return _with_labels(frame, about.variable_value_labels)


def _with_labels(frame: pd.DataFrame, labels: Mapping[Any, Mapping[Any, str]]) -> pd.DataFrame:
    for name in frame:
        if infer_dtype(frame[name]) == "string":
            frame[name] = frame[name].mask(frame[name] == "")  # how these files store missing text
        elif frame[name].dtype.kind == "i":
            # Narrow integers overflow. Narrow floats stay, to show how coarsely they are rounded.
            frame[name] = frame[name].astype("int64")
        frame[name] = labelled(frame[name], labels.get(name, {}))
    return frame
