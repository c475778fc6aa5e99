"""The only code that knows a results folder's files. `folder.ResultsFolder` is the way in."""
