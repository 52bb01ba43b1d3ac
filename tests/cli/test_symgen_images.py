"""Saved images in each layout, sound and not. tests/live compares with podman's own."""

import bz2
import gzip
import json
import lzma
import os
import resource
import shutil

import pytest
import yaml

from support.image_archives import (COMPRESSORS, FOLDER, OCI, Builds, HardLink, Layout, Symlink,
                                    blob_path, configuration, digest, oci_files, profiled, tar,
                                    tricky_layers)
from support.packages import make_debs, stand_in
from support.programs import run
from support.symgen import build, build_id, profile_text, refusal, tool, write_spec


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return stand_in(tmp_path_factory.mktemp("built") / "ceph-fixture")


@pytest.fixture(scope="module")
def builds(program):
    return Builds(program)


def save(folder, files, name="image.tar"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(files if isinstance(files, bytes) else tar(files))
    return folder / name


def unpack(folder, files):
    tool("tar", "-xf", save(folder, files), cwd=folder)
    (folder / "image.tar").unlink()
    return folder


def found(tmp_path, files):
    return profiled(tmp_path / "made", save(tmp_path, files))


def old_docker_files(*layers):
    """Up to Docker 24: a folder for each layer, with a symlink for one that was seen before."""
    tars, files, names = list(map(tar, layers)), {}, []
    for index, data in enumerate(tars):
        names.append(f"{len(tars) - index:064x}/layer.tar")
        first = tars.index(data)
        files[names[-1]] = data if first == index else Symlink(f"../{names[first]}")
    config = json.dumps(configuration(tars)).encode()
    manifest = [{"Config": f"{digest(config)[7:]}.json", "RepoTags": None, "Layers": names}]
    return {**dict(sorted(files.items())), manifest[0]["Config"]: config,
            "manifest.json": json.dumps(manifest).encode()}


def new_docker_files(*layers):
    """From Docker 25: an OCI layout, and a manifest.json that points into it."""
    layout = Layout()
    image = layout.image(*layers, compression="")
    manifest = layout.read(image)
    listed = [{"Config": blob_path(manifest["config"]),
               "Layers": list(map(blob_path, manifest["layers"]))}]
    return {"blobs": FOLDER, **layout.files(image), "manifest.json": json.dumps(listed).encode()}


def nested_files(*layers):
    layout = Layout("sha512")
    image = layout.image(*layers, compression="zstd")
    return layout.files(layout.index(layout.index(layout.attestation(), image)))


LAYOUTS = [oci_files, old_docker_files, new_docker_files, nested_files]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layers_are_stacked_in_the_order_of_the_manifest(tmp_path, builds, layout):
    layers, expected = tricky_layers(builds)
    assert found(tmp_path, layout(*layers)) == expected
    assert profiled(tmp_path / "again", unpack(tmp_path / "folder", layout(*layers))) == expected


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layer_that_is_used_twice(tmp_path, builds, layout):
    twice = {"a": builds[1]}
    assert found(tmp_path, layout(twice, {"a": builds[2]}, twice)) == {1: "a"}


def test_a_whiteout_spares_its_own_layer(tmp_path, builds):
    upper = {"a/new": builds[2], ".wh.a": b"", "b": builds[3], ".wh.b": b"", "c/.wh.": b"",
             "c/.wh..": b"", "c/d/.wh...": b"", "c/link": HardLink("c/low")}
    lower = {"a/old": builds[1], "c/low": builds[4], "c/d": FOLDER}
    assert found(tmp_path, oci_files(lower, b"", upper)) == {2: "new", 3: "b", 4: "link"}


def test_an_opaque_root(tmp_path, builds):
    layers = {"a": builds[1]}, {"b": builds[2], "./.wh..wh..opq": b""}
    assert found(tmp_path, oci_files(*layers)) == {2: "b"}


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress,
                                      COMPRESSORS["zstd"]], ids=["gzip", "bzip2", "xz", "zstd"])
def test_a_compressed_archive(tmp_path, builds, compress):
    files = old_docker_files({"a": builds[1]}, {"b": builds[2]}, {"a": builds[1]})
    assert found(tmp_path, compress(tar(files))) == {1: "a", 2: "b"}


def test_an_archive_that_gnu_tar_made_sparse(tmp_path, builds):
    files = old_docker_files({"zeros": bytes(1 << 20), "a": builds[1]})
    folder = unpack(tmp_path / "folder", files)
    tool("fallocate", "--dig-holes", *folder.glob("*/layer.tar"))
    tool("tar", "--sparse", "-cf", tmp_path / "sparse.tar", "-C", folder, ".")
    assert (tmp_path / "sparse.tar").stat().st_size < 1 << 20
    assert profiled(tmp_path / "made", tmp_path / "sparse.tar") == {1: "a"}


def test_an_image_with_a_debug_package_gives_the_plain_profile(tmp_path, program):
    _, debug = make_debs(tmp_path, program)
    stripped = (tmp_path / "code/usr/bin/ceph-fixture").read_bytes()
    image = save(tmp_path, oci_files({"usr/bin/ceph-fixture": stripped}))
    assert f"{image}:/usr/bin/ceph-fixture: no debug data" in refusal(tmp_path, image)
    run("cephtrace-symgen", "-o", tmp_path / "made", image, debug)
    made = tmp_path / "made" / f"{build_id(program)}.yaml"
    assert made.read_text() == profile_text(tmp_path, program)
    assert "its binary and its debug data" in run("cephtrace-symgen", "--check", made, image,
                                                  debug).stdout


def test_images_among_the_other_files_of_a_folder(tmp_path, builds):
    folder = tmp_path / "inputs"
    save(folder, gzip.compress(tar(oci_files({"a": builds[1]}))), "no-suffix")
    unpack(folder / "deep/layout", oci_files({"b": builds[2]}))
    save(folder / "deep/layout", builds[3], "beside")
    save(folder, {"manifest.json": b"{}", "source": builds[4]}, "no-image.tar")
    save(folder / "root/usr/share", b"a test's broken archive", "broken.tar")
    save(folder / "website", b"{}", "index.json")
    assert profiled(tmp_path / "made", folder) == {1: "a", 2: "b", 3: "beside"}


def test_several_images_and_architectures(tmp_path, builds):
    layout, base = Layout(), {"shared": builds[1]}
    arm = layout.image(base, {"a": builds[2]}, architecture="arm64")
    other = layout.image({"ceph-osd": b"\x7fELF of another kind"}, architecture="s390x")
    platforms = layout.index(layout.image(base, {"a": builds[3]}), arm, layout.attestation(), other)
    signature = layout.manifest(configuration([b"{}"], ""), [layout.blob(b"{}", "text/plain")], "")
    del signature["platform"]
    files = layout.files(platforms, layout.image(base, {".wh.shared": b"", "b": builds[4]}), arm,
                         signature, layout.blob(b"<a/>", "application/xml"))
    assert found(tmp_path, files) == {1: "shared", 2: "a", 3: "a", 4: "b"}
    said = run("cephtrace-symgen", "-o", tmp_path / "made", tmp_path / "image.tar").stderr
    assert f"image.tar[arm64 {layout.read(arm)['config']['digest'][7:19]}]:/a: " in said
    assert "skipping the image for linux/s390x" in said and "unknown/" not in said


@pytest.mark.parametrize("lacking", ["manifest", "layers"])
def test_an_index_of_which_one_platform_was_pulled(tmp_path, builds, lacking):
    layout = Layout()
    arm = layout.image({"a": builds[2]}, {}, architecture="arm64")
    index = layout.index(arm, layout.image({"a": builds[1]}, {}))
    del layout.blobs[blob_path(arm if lacking == "manifest" else layout.read(arm)["layers"][0])]
    assert found(tmp_path, layout.files(index)) == {1: "a"}
    said = run("cephtrace-symgen", "-o", tmp_path / "made", tmp_path / "image.tar").stderr
    assert "lists an image for arm64, but was saved without it" in said
    assert "it is incomplete" in refusal(tmp_path, save(tmp_path, layout.files(arm)))


@pytest.mark.parametrize("layout", LAYOUTS[:3])
def test_each_missing_or_changed_blob_fails_the_whole_image(tmp_path, builds, layout):
    files = layout({"a": builds[1]}, {"b": builds[2]})
    blobs = [name for name in files if len(name) > 64]
    assert len(blobs) >= 3
    for name in blobs:
        without = {key: files[key] for key in files if key != name}
        assert f"it lacks {name}" in refusal(tmp_path, save(tmp_path, without))
        changed = bytearray(files[name])
        changed[len(changed) // 2] ^= 1
        error = refusal(tmp_path, save(tmp_path, {**files, name: bytes(changed)}))
        assert f"{name}: it is damaged" in error


@pytest.mark.parametrize("compress", [bytes, COMPRESSORS["zstd"]], ids=["plain", "zstd"])
def test_an_archive_that_is_cut_short_anywhere(tmp_path, builds, compress):
    layout = Layout()
    files = layout.files(layout.image({"a": builds[1]}), layout.image({"b": builds[2]}))
    whole = tar({"index.json": b"", **files})
    data_end = len(whole.rstrip(b"\0"))
    lengths = [*range(0, data_end, 2048), 100, 512, data_end, data_end + -data_end % 512]
    if compress is not bytes:
        whole = compress(whole)
        lengths = range(10, len(whole), len(whole) // 5)
    for length in lengths:
        image = save(tmp_path / "folder", whole[:length])
        for path in (image, image.parent):
            assert f"image {image}: it is damaged or cut short" in refusal(tmp_path, path), length


def test_a_layer_that_was_cut_between_two_files(tmp_path, builds):
    files = old_docker_files({"a": builds[1]}, {"note": b"", ".wh.a": b""})
    name = json.loads(files["manifest.json"])[0]["Layers"][1]
    image = save(tmp_path, {**files, name: files[name][:512]})
    assert "its contents do not have the digest" in refusal(tmp_path, image)


def test_a_damaged_image_does_not_stop_the_other_inputs(tmp_path, builds):
    layout = Layout()
    second = layout.image({"b": builds[2]})
    files = layout.files(layout.image({"a": builds[1]}), second)
    files[blob_path(layout.read(second)["layers"][0])] = b"not a layer"
    inputs = save(tmp_path, files), save(tmp_path, oci_files({"c": builds[3]}), "sound.tar")
    assert profiled(tmp_path / "made", *inputs, status=1) == {3: "c"}


@pytest.mark.parametrize("layer, message", [
    ({"../../escaped": b"\x7fELF"}, "its entry ../../escaped leads outside the image"),
    ({"a": HardLink("../escaped")}, "its entry a leads outside the image"),
    ({"a": HardLink("/etc/passwd")},
     "a hard link to /etc/passwd, which is not a file in the archive"),
    ({"a": Symlink("a"), "a/b": b""}, "its entry 'a/b' has an invalid path"),
    ({".": b"text"}, "has an invalid path"),
    ({"a/" * 3000 + "b": b""}, "has too long a path"),
    ({"\x1b[2J/../a": b""}, "its entry %1B[2J/../a leads outside"),
])
def test_entries_that_no_sound_layer_has(tmp_path, builds, layer, message):
    assert message in refusal(tmp_path, save(tmp_path, oci_files({"sound": builds[1]}, layer)))


def test_no_link_leads_to_the_hosts_files(tmp_path, builds):
    outside = save(tmp_path / "outside", builds[9], "ceph-osd")
    layer = {"out": Symlink(str(outside.parent)), "out/ceph-osd": builds[1], "read": Symlink(
        str(outside)), "up": Symlink("../" * 20 + str(outside.parent)), "up/new": builds[2]}
    image = save(tmp_path, oci_files(layer, {"out/.wh.ceph-osd": b""}))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    assert profiled(tmp_path / "made", image, env={"TMPDIR": scratch}) == {1: "ceph-osd", 2: "new"}
    assert list(outside.parent.iterdir()) == [outside] and outside.read_bytes() == builds[9]
    assert not list(scratch.iterdir())


def test_manifests_that_no_sound_image_has(tmp_path, builds):
    def error(files):
        return refusal(tmp_path, save(tmp_path, files))

    layout = Layout()
    image = deep = layout.image({"a": builds[1]})
    assert "no valid 'digest'" in error(layout.files({**image, "digest": "sha256:../../a"}))
    assert "it is damaged: index.json:" in error({**layout.files(), "index.json": b'{"a": ['})
    assert "no valid 'manifests'" in error({**layout.files(), "index.json": b"[]"})
    assert "over the limit" in error({**layout.files(), "index.json": b" " * (5 << 20)})
    assert "no image for Linux on amd64 or arm64" in error(layout.files(layout.attestation()))
    layers = layout.read(image)["layers"]
    assert "no valid 'diff_ids'" in error(layout.files(
        layout.manifest(configuration([]), layers, "amd64")))
    assert "encrypted" in error(layout.files(layout.manifest(configuration([b""]), [
        {**layers[0], "mediaType": OCI + "layer.v1.tar+gzip+encrypted"}], "amd64")))
    wide = layout.index(*[layout.index(*[image] * 100)] * 100)
    assert "more than 4096 manifests" in error(layout.files(wide))
    for _ in range(20):
        deep = layout.index(deep)
    assert "nested more than" in error(layout.files(deep))
    assert "Unpack any other archive" in error({"usr/bin/a": builds[1]})


def test_a_folder_whose_layer_is_a_pipe_or_lies_outside(tmp_path, builds):
    folder = unpack(tmp_path / "folder", old_docker_files({"a": builds[1]}))
    layer, = folder.glob("*/layer.tar")
    shutil.move(layer, tmp_path)
    os.mkfifo(layer)
    assert "is not a plain file" in refusal(tmp_path, folder)
    manifest = folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace(layer.parent.name, ".."))
    assert "it lacks ../layer.tar" in refusal(tmp_path, folder)


def test_too_little_room_or_too_few_descriptors(tmp_path, builds):
    def error(limit, value):
        return run("cephtrace-symgen", "-o", tmp_path / "made", image, status=1,
                   preexec_fn=lambda: resource.setrlimit(limit, (value, value))).stderr

    image = save(tmp_path, oci_files({f"p{number}": builds[number] for number in range(1, 40)}))
    assert "Set TMPDIR" in error(resource.RLIMIT_FSIZE, 1000)
    assert "ulimit -Hn" in error(resource.RLIMIT_NOFILE, 30)
    assert not list(tmp_path.glob("made/*"))


def test_a_library_is_taken_from_the_programs_own_image(tmp_path):
    """The program only declares the type that the library defines, differently in each image."""
    layout, images, truth = Layout(), [], {}
    for padding in (8, 64):
        library = build(tmp_path / f"{padding}/libengine.so.1", "g++ -O2 -shared -fPIC",
                        f"-DPADDING={padding}", "engine.cc", "-Wl,-soname,libengine.so.1")
        user = build(library.with_name("user"), "g++ -O2", "user.cc", library,
                     f"-Wl,-rpath,{library.parent}")
        truth[build_id(user)] = json.loads(tool(user))["speed"]
        images.append(layout.image({"usr/bin/user": user.read_bytes(),
                                    "usr/lib/libengine.so.1": Symlink("libengine.so.1.0"),
                                    "usr/lib/libengine.so.1.0": library.read_bytes()}))
    spec = write_spec(tmp_path, {"name": "p", "function": "drive", "fields": {"v": "engine.speed"}})
    run("cephtrace-symgen", "-o", tmp_path / "made", "--probes", spec, "--build-id",
        ",".join(truth), save(tmp_path, layout.files(*images)))
    assert len(set(truth.values())) == 2
    assert {path.stem: yaml.safe_load(path.read_text())["probes"][0]["fields"]["v"][2]
            for path in tmp_path.glob("made/*")} == truth
