"""Trained models: fitting, saving, predicting, exporting, and as estimators."""
