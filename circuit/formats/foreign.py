"""Formats that problems come in and that hoptank doesn't read, so that a message can name them."""

import re

from hoptank.circuit.errors import InputError

_AS_CSV = "save the table as CSV"
_AS_EDGES = "save the edges as CSV, or read it with networkx and pass the graph to hoptank.solve"
_AS_LP = "write the model as an .lp or .mps file"
# name: (its extensions, how it starts or a line that only it has, the remedy)
_FOREIGN = {
    "an Excel workbook": ("xlsx xlsm xlsb xls", rb"\A(\xd0\xcf\x11\xe0|PK\x03\x04(?s:.*)xl/)", _AS_CSV),
    "an OpenDocument or Numbers spreadsheet": ("ods numbers", None, _AS_CSV),
    "a zip archive": ("zip", rb"\APK\x03\x04", "unpack it"),
    "an archive": ("tar tgz bz2 xz zst 7z rar", rb"\A(BZh[1-9]|\xfd7zXZ)", "unpack it"),
    "gzip without the extension .gz": ("", rb"\A\x1f\x8b", "add .gz to its name"),
    "weighted MaxSAT (WCNF)": ("wcnf", rb"^p\s+wcnf\b", "hoptank reads unweighted formulas, as `p cnf`"),
    "a pseudo-Boolean problem (OPB)": ("opb wbo", rb"\A\* #variable=", _AS_LP),
    "lp_solve's LP format": ("", rb"(?i)^ *m(ax|in)(imi[sz]e)? *:.*;", "write the model as MPS, with -wfmps"),
    "a QPLIB, AMPL or GAMS model": ("qplib nl mod gms", None, _AS_LP),
    "GraphML, GML, GEXF, DOT or Pajek": ("graphml gml gexf dot gv net g6", rb"<graphml\b", _AS_EDGES),
    "JSON": ("json jsonl geojson", rb'\A\s*(\{\s*"|\[\s*[\[{])', "state the problem in TOML, or as CSV"),
    "YAML": ("yaml yml", None, "state the problem in TOML"),
    "XML or HTML": ("xml html htm kml gpx", rb"\A\s*<(\?xml|!DOCTYPE|html)", _AS_CSV),
    "a vehicle-routing problem": ("vrp", None, "hoptank finds a single tour"),
    "a MATLAB, HDF5, Parquet or pickle file": ("h5 hdf5 parquet pkl pickle", rb"\AMATLAB ", "save the arrays as .npz"),
    "a dimod model in its binary form": ("bqm cqm", rb"\ADIMOD", "load it with dimod and pass it to hoptank.solve"),
    "PDF": ("pdf", rb"\A%PDF", _AS_CSV),
}  # fmt: skip


def refuse_foreign(suffix: str | None, content: bytes = b"") -> None:
    """Say what a file is, if its extension or its content shows it to be none of ours."""
    start = content[:10_000]
    by_suffix = [name for name, (suffixes, _, _) in _FOREIGN.items() if suffix in suffixes.split()]
    by_content = [name for name, (_, mark, _) in _FOREIGN.items() if mark and re.search(mark, start, re.M)]
    for name in by_suffix + by_content:
        raise InputError(f"this is {name}, a format that is not supported; {_FOREIGN[name][2]}")
