"""A page for each user, under `users/`. See docs/users.md."""

from mosaic.errors import PublishError, StoreError
from mosaic.report import Report
from mosaic.site._users.folders import UserFolders
from mosaic.site.publish import group_id


def write_user_pages(report: Report) -> None:
    """Bring `users/` up to date, or remove it if it is turned off. Raises PublishError. The caller holds the locks."""
    config = report.cluster.config
    folders = UserFolders(root := config.out / "users", group_id(config.web_group))
    try:
        if config.user_pages.enabled:
            from mosaic.site._users.writing import write_pages

            write_pages(report, folders)
        else:
            folders.remove()
    except OSError as error:
        where = error.filename or root
        raise PublishError(f"cannot write {where}: {error.strerror}; fix that, or change `out`") from None
    except StoreError as error:
        raise PublishError(f"the users' pages stay as they were, as namesakes cannot be told apart: {error}") from None
