"""Makes up the recordings of the wake word's tutorial: a tiny language of hummed vowels.

    python3 tools/make_speech.py FOLDER

None of this is speech. It writes clips of the word to FOLDER/train/aiu, other words to
FOLDER/train/talk, and to FOLDER/test a stream of both with an Audacity label file.
"""

import array
import functools
import itertools
import math
import random
import sys
import wave
from pathlib import Path

RATE = 8000
FORMANTS = {
    "a": (750, 1200),
    "e": (450, 2000),
    "i": (280, 2600),
    "o": (500, 850),
    "u": (300, 700),
}
WORD = "aiu"
chance = random.Random(0)
HISS = [round(chance.gauss(0, 60)) for _ in range(RATE + 1)]


@functools.cache
def vowel(letter: str, pitch: int, length: int) -> list[int]:
    low, high = (
        2 * math.pi * hertz * (pitch / 150) ** 0.2 / RATE for hertz in FORMANTS[letter]
    )
    # Each pulse of the voice rings at the two formants.
    period = RATE // pitch
    pulse = [
        (math.sin(low * t) + math.sin(high * t) / 2) * 0.97**t for t in range(period)
    ]
    swell = (math.sqrt(math.sin(math.pi * t / length)) for t in range(length))
    return [round(4000 * size * pulse[t % period]) for t, size in enumerate(swell)]


def said(word: str) -> list[int]:
    pitch = chance.choice([110, 130, 160, 200, 240])
    vowels = (
        vowel(letter, pitch, chance.choice([1200, 1450, 1700])) for letter in word
    )
    return [*itertools.chain.from_iterable(vowels), *[0] * chance.randrange(1000, 3000)]


def talk(words: int) -> list[int]:
    """Other words, none of which has two neighbours of the wake word's vowels."""
    sound: list[int] = []
    while words:
        word = "".join(chance.choices("aeiou", k=chance.randrange(1, 4)))
        if "ai" not in word and "iu" not in word:
            sound += said(word)
            words -= 1
    return sound


def save(path: Path, sound: list[int]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(
            array.array("h", map(int.__add__, sound, itertools.cycle(HISS)))
        )


def main(folder: Path) -> None:
    for take in range(40):
        save(folder / f"train/{WORD}/{take}.wav", [0] * 1000 + said(WORD))
    save(folder / "train/talk/talk.wav", talk(150))
    stream, labels = talk(4), ""
    for _ in range(12):
        start = len(stream)
        stream += said(WORD)
        labels += f"{start / RATE:.2f}\t{start / RATE + 0.55:.2f}\t{WORD}\n"
        stream += talk(6)
    save(folder / "test/room.wav", stream)
    (folder / "test/room.txt").write_text(labels)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
