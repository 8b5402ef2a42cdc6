import shutil
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tasksim import InputError
from tasksim.data import read_images
from tasksim.data._hub import _loading
from tasksim.data._images import _read_image
from tasksim.transfer._ranking._representations import represent


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "shapes"
    for shape in ("ellipse", "rectangle"):
        (root / shape).mkdir(parents=True)
        for number, (suffix, colour) in enumerate([("png", "red"), ("JPG", "blue")]):
            image = Image.new("RGB", (64 + 8 * number, 64), "white")
            getattr(ImageDraw.Draw(image), shape)((12, 12, 52, 52), fill=colour)
            image.save(root / shape / f"{number}.{suffix}")
    (root / "ellipse" / "notes.txt").write_text("not an image")
    (root / "ellipse" / "._0.png").write_text("left by macOS")
    return root


def test_a_real_model_sees_shapes_alike_in_a_folder_and_a_zip(folder, tmp_path):
    pytest.importorskip("transformers", reason='install the extra: pip install -e ".[embed]"')
    task = read_images(folder)
    assert (task.name, task.X.shape) == ("shapes", (4, 384))
    assert task.y.tolist() == ["ellipse", "ellipse", "rectangle", "rectangle"]
    assert "notes.txt" in task.notes[0]
    assert (np.corrcoef(task.X) - np.eye(4)).argmax(axis=1).tolist() == [1, 0, 3, 2]

    archive = shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path, "shapes")
    np.testing.assert_allclose(read_images(archive).X, task.X)
    (folder / "ellipse" / "0.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    with pytest.raises(InputError, match=r"0\.png.*Replace or remove"):
        read_images(folder)


def test_a_convolutional_model_from_a_folder(folder, tmp_path):
    library = pytest.importorskip(
        "transformers", reason='install the extra: pip install -e ".[embed]"'
    )
    (saved := tmp_path / "model").mkdir()
    with pytest.raises(InputError, match="Cannot load"):
        read_images(folder, saved)
    config = library.ResNetConfig(
        embedding_size=4, hidden_sizes=[4, 6], depths=[1, 1], layer_type="basic"
    )
    library.ResNetModel(config).save_pretrained(saved)
    (saved / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 32}}'
    )
    assert read_images(folder, saved).X.shape == (4, 6)


def test_images_are_read_as_a_viewer_shows_them(tmp_path):
    Image.new("RGBA", (2, 2), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert _read_image(tmp_path / "clear.png").getpixel((0, 0)) == (255, 255, 255)
    Image.fromarray(np.full((2, 2), 32896, np.uint16)).save(tmp_path / "deep.png")
    assert _read_image(tmp_path / "deep.png").getpixel((0, 0)) == (128, 128, 128)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (4, 2)).save(tmp_path / "turned.jpg", exif=exif)
    assert _read_image(tmp_path / "turned.jpg").size == (2, 4)


def test_bad_layouts_and_a_missing_extra_are_explained(folder, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="folder of its own"):
        read_images(folder / "ellipse")
    with pytest.raises(InputError, match="There is no"):
        read_images(tmp_path / "absent")
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="damaged"):
        read_images(tmp_path / "cut.zip")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"\[embed\]"):
        read_images(folder, "some/model")


def test_a_masked_autoencoder_sees_every_patch(folder, tmp_path):
    library = pytest.importorskip(
        "transformers", reason='install the extra: pip install -e ".[embed]"'
    )
    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 32, "patch_size": 8}
    config = library.ViTMAEConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    (model := library.ViTMAEModel(config)).save_pretrained(saved := tmp_path / "model")
    (saved / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": {"height": 32, "width": 32}}'
    )
    first, second = (read_images(folder, saved).X for _ in range(2))
    np.testing.assert_allclose(first, second, atol=1e-5)

    images = np.random.default_rng(0).random((3, 3, 32, 32))
    first, second = (represent("m", model, images).features for _ in range(2))
    np.testing.assert_allclose(first, second, atol=1e-5)
    assert (model.config.mask_ratio, model.training) == (0.75, True)


def test_a_missing_package_is_not_blamed_on_the_name():
    with pytest.raises(InputError, match=r"needs a package .*Torchvision"), _loading("m", "", ""):
        raise ImportError("\nAutoImageProcessor requires the Torchvision library. See its page.")
