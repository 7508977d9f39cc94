"""Data files, read as their authors meant them or refused with the reason.

To add a format, write a function like `_read_parquet` and give it a row in `_READERS`. A format
whose cells can hold anything, as a spreadsheet's can, goes through `read_excel` instead.
"""

import codecs
import os
import warnings
from collections.abc import Callable

import pandas as pd
from pandas.api.types import infer_dtype

from dagovb import limits
from dagovb.errors import DagovbError, DagovbWarning
from dagovb.files import FilePath, expanded
from dagovb.render.phrases import listing
from dagovb.tables.r_files import read_r
from dagovb.tables.source import Source, opening
from dagovb.tables.stata_spss_sas import read_spss_or_sas, read_stata
from dagovb.tables.text_files import read_text
from dagovb.tables.workbooks import read_excel


def read_data(
    path: FilePath,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Stata, SPSS, SAS, R or Parquet file into a data frame.

    Titles, notes and empty rows are skipped, and other separators and decimal commas are
    understood. A file that could be read in two ways is refused, with the reason. `sheet` names
    the sheet of a workbook, or the data frame in an .RData file. `decimal` is "." or ",", and gives
    the decimal mark for a column of numbers such as 1.234, which could have either. `encoding`,
    such as "cp1252", is for a text, SPSS, SAS or R file whose text is not UTF-8.

    >>> from pathlib import Path
    >>> _ = Path("pay.csv").write_text("Pay in 2020\\n\\nwage;educ\\n1.250,5;12\\n980,25;NA\\n")
    >>> dv.read_data("pay.csv")
          wage  educ
    0  1250.50  12.0
    1   980.25   NaN
    """
    if not isinstance(path, str | os.PathLike):
        raise DagovbError(f"Expected the name of a data file, not a {type(path).__name__}.")
    if decimal not in (None, ".", ","):
        raise DagovbError(f"The decimal mark can't be {decimal!r}. Give '.' or ','.")
    file = expanded(path)
    presumed = dict.fromkeys(".,", decimal) if decimal else {}
    source = Source(file, sheet, None if encoding is None else _codec(encoding), presumed, [])
    reader = _READERS.get(file.suffix.lower())
    if reader is None:
        raise DagovbError(
            f"Can't read {path} as data. Save it as {listing(_READERS, most=20, last='or')}."
        )
    if sheet is not None and reader not in (read_excel, read_r):
        raise DagovbError(f"{path} is no Excel workbook, so it has no sheets. Leave out sheet=.")
    if encoding is not None and reader not in (read_text, read_spss_or_sas, read_r):
        raise DagovbError(f"The format of {path} settles its encoding. Leave out encoding=.")
    try:
        limits.refuse_above(limits.DATA_FILE_BYTES, file.stat().st_size, "bytes for a data file")
        frame = reader(source)
    except OSError as error:
        raise DagovbError(f"Can't read {path}: {error.strerror or error}.") from error
    except UnicodeError:
        raise DagovbError(
            f"{path} is not {encoding or 'UTF-8'} text. Give its encoding, as in "
            "encoding='cp1252' (on the command line, --encoding), which is that of Windows in "
            "Western Europe and the Americas. Or save it again as UTF-8."
        ) from None
    except DagovbError as error:
        raise DagovbError(f"{path}: {error}") from error.__cause__
    for remark in dict.fromkeys(source.remarks):
        warnings.warn(remark, DagovbWarning, stacklevel=2)
    return frame


def _codec(encoding: str) -> str:
    """The usual spelling of its name, which iconv knows too."""
    try:
        "".encode(encoding)  # this fails for codecs such as zip, which are not for text
    except (LookupError, TypeError, ValueError):
        raise DagovbError(
            f"encoding={encoding!r} is unknown. Use a name such as 'cp1252' or 'utf-16'."
        ) from None
    return codecs.lookup(encoding).name


def _read_parquet(source: Source) -> pd.DataFrame:
    with opening("a Parquet file", "pyarrow", "parquet"):
        frame = pd.read_parquet(source.path)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named).reset_index(drop=True) if named else frame
    return frame.astype({name: float for name in frame if infer_dtype(frame[name]) == "decimal"})


_READERS: dict[str, Callable[[Source], pd.DataFrame]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], read_text),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], read_excel),
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    ".dta": read_stata,
    **dict.fromkeys([".sav", ".zsav", ".sas7bdat", ".xpt"], read_spss_or_sas),
    **dict.fromkeys([".rds", ".rdata", ".rda"], read_r),
}
