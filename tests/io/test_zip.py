"""Zip archives as Python's zipfile writes them."""

import random
import zipfile
from pathlib import Path


def archive(members, name="a.zip", change=lambda entry: None, method=zipfile.ZIP_DEFLATED):
    """`change` edits what the archive's directory says of the last member."""
    with zipfile.ZipFile(name, "w", method, compresslevel=1) as file:
        for member, content in members.items():
            file.writestr(member, content)
        change(file.filelist[-1])
    return name


def test_one_table_among_what_macos_and_authors_add(read):
    extras = {"__MACOSX/d/._a.csv": "\0\5", "d/.DS_Store": "\0", "d/": "", "README.txt": "Hello"}
    assert read(archive({"d/a.csv": "a;b\n1,5;x\n", **extras}, "named.csv")) == ["a,b", "1.5,x"]


def test_several_tables_are_one_in_order_of_their_names(read, refusal):
    members = {"y=2/b.csv": "b,a\n4,3\n", "y=1/a.tsv": "a\tb\n1\t2\n"}
    assert read(archive(members)) == ["a,b,y", "1,2,1", "3,4,2"]
    error = refusal(archive({"a.csv": "a,b\n1,2\n", "b.csv": "a,c\n1,2\n"}))
    assert "Only a.csv in a.zip has 'b'. Only b.csv in a.zip has 'c'" in error


def test_a_file_of_metadata_is_left_out_but_no_part_of_the_table(program):
    def train(*paths, status=0):
        options = ["--by", "id", "--target", "y", "--epochs", "1", "-o", "m.shoal"]
        return program("train", *paths, *options, status=status).stderr

    data = {"data.csv": "id,x,y\n" + "".join(f"a,{i},{i % 5}\n" for i in range(30))}
    ragged = "Title,Code\nPrices,1\nNote,2\nId,Name,Unit,Source\n1,a,b,c\nEnd,3\nMore,4\n"
    warning = train(archive({"about.csv": "id,region\na,north\n", **data, "meta.csv": ragged}))
    assert "another table: 'about.csv in a.zip', 'meta.csv in a.zip'" in warning
    with zipfile.ZipFile("a.zip") as file:
        file.extractall("folder")
    assert "2 files left out" in train("folder")
    assert "cannot be one table" in train("folder/data.csv", "folder/about.csv", status=1)
    for part in ("id,x,Sales\na,1,2\n", "1,1,2\n1,2,3\n", "id,x,y\na,1,2\na,1,2,3\na,2,2\n"):
        assert "unpack any archive" in train(archive({**data, "more.csv": part}), status=1)


def test_what_is_no_table_is_named(refusal):
    assert "holds no table, only 'a.png', 'b.pdf'" in refusal(archive({"a.png": "", "b.pdf": ""}))
    inner = Path(archive({"a.csv": "a\n1\n"})).read_bytes()
    assert "inside another" in refusal(archive({"inner.zip": inner}))


def test_damage_and_passwords(refusal):
    members = {"a.csv": "a\n" + "123\n" * 50}
    whole = Path(archive(members, method=zipfile.ZIP_STORED)).read_bytes()
    Path("cut.zip").write_bytes(whole[:100])
    assert "cut.zip is damaged or cut off" in refusal("cut.zip")
    Path("flipped.zip").write_bytes(whole.replace(b"123", b"124", 1))
    assert "a.csv in flipped.zip is damaged or cut off (CRC error)" in refusal("flipped.zip")
    locked = archive(members, change=lambda entry: setattr(entry, "flag_bits", 1))
    assert "a.csv in a.zip is encrypted" in refusal(locked)


def test_a_bomb_is_refused_whether_or_not_it_admits_its_size(refusal):
    members = {"a.csv": "a\n" + "0\n" * 100_000}

    def declaring(size):
        return archive(members, change=lambda entry: setattr(entry, "file_size", size))

    assert "beyond the limit of 256" in refusal(declaring(1 << 30))
    assert "longer than it says" in refusal(declaring(1000))
    # An honest member gives no room to another.
    members = {"0.csv": random.Random(0).randbytes(3 << 20), **members}
    assert "a.csv in a.zip unpacks to" in refusal(declaring(300 << 20))
