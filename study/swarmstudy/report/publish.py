"""Write the tables and the report that follow from a folder's stored trials."""

import importlib
from functools import partial

from swarmstudy.report.display import DisplayedResults
from swarmstudy.report.renderers import Renderers
from swarmstudy.store.derived import DerivedFiles
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.manifest import Manifest


def prepare_report(renderers: Renderers) -> None:
    """What can be done before there are results."""
    renderers.start()
    importlib.import_module("swarmstudy.report.build")


def publish(
    folder: ResultsFolder,
    manifest: Manifest,
    language: str | None,
    renderers: Renderers,
    force: bool = False,
) -> DisplayedResults:
    """Nothing is rewritten that is up to date, and nothing stays that is not.

    A `language` of None skips the report.
    """
    with folder.publishing():
        # First, so that a trial which is stored meanwhile leaves these files out of date.
        derived = DerivedFiles(folder, manifest, language)
        results = DisplayedResults(folder.path, manifest)
        try:
            if reports := language and (force or not derived.has_report()):
                renderers.start()
            derived.write_tables(partial(getattr, results), force)
            if language and reports:
                # matplotlib takes a second to import.
                from swarmstudy.report.build import build_report

                for warning in build_report(results, language, derived, renderers):
                    folder.say(warning)
        finally:
            derived.discard_outdated()
    return results
