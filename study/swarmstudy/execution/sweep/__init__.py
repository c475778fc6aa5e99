"""Sweeps: candidates drawn by a sampler race over inner folds, and the winner runs the trials."""
