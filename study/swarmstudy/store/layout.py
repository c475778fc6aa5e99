"""The names within a results folder."""

MANIFEST = "study.json"
PARTS = "parts"
LEDGER = "swarmstudy.ledger"
LOCK = ".lock"
LEDGER_LOCK = f".{LEDGER}.lock"
EDITED = "edited"

# Derived from the manifest and the parts.
PAGE = "report.html"
WORD_STEM = "report"
FIGURES = "figures"
TEXT_TABLES = "tables"
_TABLES = "trials curves predictions summary targets comparisons controls selection ranks"
_TABLES += " sweeps winners importance features"
TABLES = {name: f"{name}.parquet" for name in _TABLES.split()}
PLACES = ("", f"{FIGURES}/", f"{TEXT_TABLES}/")
