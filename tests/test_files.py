import sys

import pytest

from dga_core._utils.files import write_whole


@pytest.mark.skipif(sys.platform == "win32", reason="Windows needs a privilege to make a link")
def test_writing_to_a_link_changes_its_target(tmp_path):
    (target := tmp_path / "target.csv").write_text("old")
    (link := tmp_path / "link.csv").symlink_to(target)
    write_whole(link, "new")
    assert link.is_symlink() and target.read_text() == "new"


def test_a_failure_names_the_users_file_and_keeps_the_old_one(tmp_path, monkeypatch):
    def refuse(partial, *_):
        raise PermissionError(13, "Permission denied", str(partial))

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(type(path), "replace", refuse)
    with pytest.raises(PermissionError) as error:
        write_whole(path, "new")
    assert "out.csv" in str(error.value) and "partial" not in str(error.value)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
