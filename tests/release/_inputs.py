"""Generated inputs. Records depend on them, so add new ones and leave these as they are.

They draw from ``RandomState``, whose stream NumPy promises never to change.
"""

import numpy as np
import pandas as pd

import tasksim
from tasksim import distributions as d


def toy_tasks():
    """Return a target and two sources."""
    return [
        d.xor().with_label_noise(0.05).sample(120, seed=1),
        d.quads().with_label_noise(0.1).sample(200, seed=2),
        d.rotated_xor(30).sample(160, seed=3),
    ]


def clinics():
    """Return three sites' rows, with numbers, categories and gaps. North and south share a rule."""
    rng, frames = np.random.RandomState(0), []
    for site, rows in {"north": 60, "south": 200, "west": 100}.items():
        dose, age = rng.normal(5, 2, rows).round(2), rng.randint(20, 80, rows)
        ward = rng.choice(["day", "night", "acute"], rows)
        well = age > 50 if site == "west" else (dose > 5) ^ (ward == "acute")
        well ^= rng.rand(rows) < 0.05
        columns = {"site": site, "dose": dose, "age": age, "ward": ward}
        frame = pd.DataFrame(columns | {"outcome": np.where(well, "well", "ill")})
        for column in ("dose", "ward"):
            frame[column] = frame[column].mask(rng.rand(rows) < 0.08)
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def mixed_tasks():
    return [
        tasksim.Task(rows[["dose", "age", "ward"]], rows["outcome"], site)
        for site, rows in clinics().groupby("site")
    ]


def halves():
    """Return two tasks easy enough for their recovered similarity to be reliable."""
    rng = np.random.RandomState(5)
    x, site = rng.uniform(-1, 1, 600).round(3), np.repeat(["near", "far"], 300)
    outcome = np.where(x > np.where(site == "near", 0, 0.3), "high", "low")
    return pd.DataFrame({"site": site, "x": x, "outcome": outcome})


def species():
    """Return five overlapping classes in three columns."""
    rng = np.random.RandomState(1)
    centres = np.array([[0, 0, 0], [1, 0, 0], [4, 3, 0], [4, 4, 1], [0, 4, 4]])
    frame = pd.DataFrame(np.repeat(centres, 40, 0) + rng.normal(size=(200, 3)), columns=[*"xyz"])
    return frame.round(3).assign(kind=np.repeat(["ash", "elm", "fir", "oak", "yew"], 40))


def species_task():
    frame = species()
    return tasksim.Task(frame[[*"xyz"]], frame["kind"], "species")


def sentences():
    """Return invented languages in the layout of Tatoeba's export."""
    rng = np.random.RandomState(2)
    alphabets = {"aaa": "aabbcd", "aab": "aabcde", "rrr": "ппрртуa", "sss": "hijkab", "ttt": "αβc"}
    rows = [
        f"{code}\t" + " ".join("".join(rng.choice([*letters], 4)) for _ in range(5))
        for code, letters in alphabets.items()
        for _ in range(40)
    ]
    return "".join(f"{number}\t{row}\n" for number, row in enumerate(rows, 1))


def pictures():
    """Return a stand-in for CIFAR-100: 20 fine classes, two to each coarse one."""
    rng, fine = np.random.RandomState(3), np.repeat(np.arange(20), 14)
    images = rng.randint(0, 100, (10, 32, 32, 3))[fine // 2] + rng.randint(0, 156, (280, 32, 32, 3))
    return {"images": images.astype(np.uint8), "fine": fine, "coarse": fine // 2}


def distributions():
    """Return one distribution of every family. Between them they use every modifier."""
    lower, upper = [(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]
    return {
        "xor": d.xor(),
        "quads": d.quads().merge_classes([0, 1]).shift(0.2, -0.1),
        "rotated_xor": d.rotated_xor(30).with_priors([3, 1]),
        "finer_xor": d.finer_xor().with_label_noise(0.2),
        "checkerboard": d.checkerboard(5).rotate(10),
        "stripes": d.stripes(5, classes=3).permute_classes([2, 0, 1]),
        "wedges": d.wedges(5, classes=3),
        "voronoi": d.voronoi(9, classes=4, seed=4),
        "rings": d.rings(4, classes=3).shift(0.3, 0),
        "spirals": d.spirals(1.25, classes=3),
        "moons": d.moons(0.15).rotate(-20),
        "gaussian_xor": d.gaussian_xor(0.3).with_priors([0.7, 0.3]),
        "gaussian_mixture": d.gaussian_mixture(
            [(-0.4, 0), (0.4, 0.1), (0, 0.5)],
            ["cat", "dog", "eel"],
            covariances=[0.04, [[0.2, 0.08], [0.08, 0.06]], 0.3],
            weights=[1, 2, 1.5],
        ),
        "blobs": d.blobs([(-0.5, 0, 0.2, 0), (0.5, 0.2, 0.3, 3)]).named("Zoë's blobs"),
        "polygons": d.polygons([lower, upper], ["a", "b"], densities=[3, 1]).shift(-0.4, -0.7),
        "painted": d.painted(["00..", "0.11", "2..1", "..00"]),
    }
