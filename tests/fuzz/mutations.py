"""Random changes to bytes."""

from random import Random

WORDS = [0, 1, 2, 2**16, 2**31 - 1, 2**31, 2**32 - 1, 0x7FC00000, 0x7F7FFFFF]  # the last two: NaN, the largest float


def mutations(data, count, head=64):
    """Half of the changes fall in the first `head` bytes, where a format says what follows."""
    random = Random(0)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(random.randint(1, 3)):
            place = random.randrange(min(len(changed), random.choice([head, len(changed)])) + 1)
            match random.randrange(5):
                case 0:
                    changed[place : place + 1] = random.randbytes(1)
                case 1:
                    del changed[place : place + random.choice([1, 4, len(changed)])]
                case 2:
                    changed[place:place] = random.randbytes(random.choice([1, 4]))
                case _:
                    changed[place // 4 * 4 : place // 4 * 4 + 4] = random.choice(WORDS).to_bytes(4, "little")
        yield bytes(changed)
