"""Verdicts, tables, figures and the page: they present numbers that `analysis` computed."""
