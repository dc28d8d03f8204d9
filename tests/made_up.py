"""Secrets for tests. They are built on demand, so that no scanner finds any in the repository."""

import random
import string


def random_word(name, length=24):
    chance = random.Random(name)
    kinds = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
    return "".join(chance.choice(kinds[number % 3]) for number in range(length))


def token(name):
    return "ghp_" + random_word(name, 36)


def private_key(name):
    lines = [random_word(f"{name}{number}", 64) for number in range(3)]
    begin, end = (f"-----{word} PRIVATE KEY-----" for word in ("BEGIN", "END"))
    return "\n".join([begin, *lines, end])
