"""Presets, typed settings and plug-ins."""
