"""Small generated stand-ins for CIFAR-100 and Tatoeba."""

import io
import tarfile

import numpy as np

ALPHABETS = {
    "aa1": "aaabbbcccddef",
    "aa2": "aaabbbcccdeef",
    "bb1": "пппррртттууфх",
    "bb2": "пппррртттуффх",
    "cc1": "hijklm",
    "cc2": "αβγδεζ",
    "cc3": "nopqrs",
}


def pictures(per_class=14):
    """Return images of 20 fine classes, two to each coarse one, which sets their pattern."""
    rng = np.random.default_rng(0)
    fine = np.repeat(np.arange(20), per_class)
    patterns = rng.integers(0, 200, (10, 32, 32, 3))
    images = patterns[fine // 2] + rng.integers(0, 56, (len(fine), 32, 32, 3))
    return {"images": images.astype(np.uint8), "fine": fine, "coarse": fine // 2}


def binary_records(images, fine, coarse):
    """The official layout: coarse byte, fine byte, then the red, green and blue planes."""
    return b"".join(
        bytes([c, f]) + b"".join(image[:, :, channel].tobytes() for channel in range(3))
        for image, f, c in zip(images, fine, coarse, strict=True)
    )


def tar(members, compression="gz"):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()


def sentences(per_language=40):
    """Return (language, sentence) pairs. aa1 and aa2 barely differ, as do bb1 and bb2."""
    rng = np.random.default_rng(0)
    return [
        (code, " ".join("".join(rng.choice(list(letters), 4)) for _ in range(5)))
        for code, letters in ALPHABETS.items()
        for _ in range(per_language)
    ]


def export(rows):
    return "".join(f"{n}\t{code}\t{text}\n" for n, (code, text) in enumerate(rows, 1)).encode()


def headed(rows):
    return ("lang\tsentence\n" + "".join(f"{code}\t{text}\n" for code, text in rows)).encode()
