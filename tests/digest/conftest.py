import pytest

from tests.digest.office import Office
from tests.support.inboxes import Mailbox


@pytest.fixture
def office(tmp_path, zone):
    with Mailbox() as mailbox:
        yield Office(tmp_path, mailbox)
