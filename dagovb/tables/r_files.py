"""R's data frames.

rdata parses the file. Only the data frame is converted, and its columns are put together here,
because rdata would align a time series on its dates, and fails on several common kinds of column.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from dagovb.errors import DagovbError
from dagovb.tables.source import Source, chosen, opening
from dagovb.tables.value_labels import labelled

_Attributes = Mapping[str, Any]


def read_r(source: Source) -> pd.DataFrame:
    with opening("an R data file", "rdata", "r"), np.errstate(invalid="ignore"):
        import rdata

        parsed = _parsed(source)
        encoding = source.encoding or parsed.extra.encoding or "utf-8"
        convert = rdata.conversion.SimpleConverter(_CLASSES, default_encoding=encoding).convert
        # rdata only warns of text that it can't decode.
        warnings.filterwarnings("error", "Exception while decoding")
        try:
            frames = dict(_frames_in(parsed.object, source.path.stem, convert))
            if not frames:
                raise DagovbError(
                    "There is no data frame here. In R, save one, or use as.data.frame."
                )
            frame: pd.DataFrame = convert(
                frames[chosen(source.sheet, frames, list(frames), "data frame")]
            )
        except UserWarning as warning:
            raise UnicodeError from warning
    return frame


def _parsed(source: Source) -> Any:
    import rdata

    try:
        return rdata.parser.parse_file(source.path)
    except (ValueError, NotImplementedError) as error:
        if "RObjectType" not in str(error):
            raise
        raise DagovbError(
            "This file also holds an object that can't be read outside R, such as a fitted model. "
            'In R, save the data frame alone, as in saveRDS(d, "d.rds").'
        ) from error


def _frames_in(saved: Any, name: str, convert: Callable[[Any], Any]) -> Iterator[tuple[str, Any]]:
    """The data frame in an .rds file or in its list, or those among an .RData file's objects."""

    def attributes(found: Any) -> Any:
        is_list = found.info.type.name == "VEC" and found.attributes
        return convert(found.attributes) if is_list else {}

    def is_frame(found: Any) -> bool:
        return "data.frame" in attributes(found).get("class", ())

    if is_frame(saved):
        objects = {name: saved}
    elif "names" in (about := attributes(saved)):
        objects = dict(zip(about["names"], saved.value, strict=True))
    else:
        objects = {}
        while saved.info.type.name == "LIST":
            objects[convert(saved.tag)], saved = saved.value
    return ((str(key), found) for key, found in objects.items() if is_frame(found))


def _data_frame(columns: Mapping[str, Any], about: _Attributes) -> pd.DataFrame:
    """Columns meet by position, as in R. Row names are dropped."""
    found = [pair for name, values in columns.items() for pair in _flattened(str(name), values)]
    for names in list(map(str, about["names"])), [name for name, _ in found]:
        if twice := pd.Index(names)[pd.Index(names).duplicated()].tolist():
            raise DagovbError(
                f"More than one column is named {twice[0]!r}. Give each its own name."
            )
    return pd.DataFrame(dict(found))


def _flattened(name: str, values: Any) -> Iterator[tuple[str, Any]]:
    """A matrix or a data frame inside a column gives columns such as m.1, as write.csv does."""
    if isinstance(values, pd.DataFrame):
        parts = {part: column.array for part, column in values.items()}
    elif getattr(values, "ndim", 1) == 2:
        names = _names(values, 1) or range(1, values.shape[1] + 1)
        parts = {part: _vector(values[:, place]) for place, part in enumerate(names)}
    else:
        parts = {"": _vector(values)}
    for part, column in parts.items():
        yield f"{name}.{part}" if len(parts) > 1 else name, column


def _vector(values: Any) -> Any:
    """R's NA arrives as a mask, as None, or as a special NaN at which numpy would warn."""
    if isinstance(values, list | dict):
        return pd.Series(values, dtype=object).array
    if isinstance(values, ExtensionArray | pd.Index):
        return values
    missing, values = np.ma.getmaskarray(values), np.asarray(values)
    if values.dtype.kind == "b":
        return pd.arrays.BooleanArray(values, missing)
    if values.dtype.kind in "UO":
        return pd.array(values, dtype="string")
    if values.dtype.kind == "i" and not missing.any():
        return values.astype("int64")
    return np.where(missing | np.isnan(values), np.nan, values)


def _names(values: Any, axis: int) -> list[str]:
    """A vector or a matrix with names arrives as an xarray."""
    is_named = hasattr(values, "coords") and values.dims[axis] in values.coords
    return values.coords[values.dims[axis]].values.tolist() if is_named else []


def _factor(codes: Any, about: _Attributes) -> Any:
    """A level that is NA, as addNA makes, is a category like the others in R's regressions."""
    levels = ["<NA>" if level is None else str(level) for level in about["levels"]]
    places = np.nan_to_num(_vector(codes)).astype(int) - 1
    return pd.Categorical.from_codes(places, pd.Index(levels), "ordered" in about["class"])


def _haven_labelled(values: Any, about: _Attributes) -> Any:
    """Values that came from SPSS declared as missing are missing."""
    column = pd.Series(_vector(values))
    missing = column.isin(np.asarray(about.get("na_values", ())))
    if "na_range" in about:
        missing |= column.between(*np.asarray(about["na_range"])).fillna(False)
    codes = about.get("labels", ())
    labels = dict(zip(np.asarray(codes).tolist(), _names(codes, 0), strict=False))
    return labelled(column.mask(missing).values, labels)


def _long_integers(bits: Any, _: _Attributes) -> Any:
    """data.table keeps them in the bits of floats."""
    return np.ma.masked_equal(np.asarray(bits).view("i8"), -(2**63))


_CLASSES: dict[Any, Callable[[Any, Any], Any]] = {
    "data.frame": _data_frame,
    "factor": _factor,
    "haven_labelled": _haven_labelled,
    "integer64": _long_integers,
    "Date": lambda days, _: pd.to_datetime(_vector(days), unit="D"),
    "POSIXct": lambda seconds, _: pd.to_datetime(_vector(seconds), unit="s"),
}
