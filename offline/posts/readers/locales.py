"""Dates in other languages into English, with the words that Babel has from Unicode's CLDR."""

import re
from functools import cache

_LANGUAGES = """en ar bg ca cs da de el es fi fr hi hu id it ja ko ms nb nl pl pt ro ru sk sl sv tr
    uk zh zh_Hant"""
_WORD = re.compile(r"[^\s\d.,:/()+-]+(?:\. ?[^\s\d.,:]\b)*\.?")
_HALVES = {"am": "am", "pm": "pm", "morn": "am", "afte": "pm", "even": "pm"}


def in_english(time: str) -> str:
    """Translate the month and the half of the day in a lower-case time, and drop its other known words.

    >>> in_english("mar., 14 de mayo de 2024, 6:10 p. m.").split()
    ['14', 'may', '2024,', '6:10', 'pm']
    """
    meanings, idle = _words()

    def translate(word: re.Match[str]) -> str:
        key = _key(word[0])
        opens = word.start() == 0 and time[word.end() : word.end() + 1] == ","  # a weekday
        if key in idle and (opens or key not in meanings or word[0] == "de"):  # Hungarian has "de." for am.
            return " "
        return f" {meanings.get(key, word[0])} "

    time = re.sub("[\u200e\u200f]|-feira", "", time).replace("،", ",")
    time = re.sub(r"^(\d\d)(?=[年년]|\. \d+\. \d+\. 오)", r"20\1", time)
    time = re.sub(r"(?<=\d) ?[時时시点h] ?(\d\d?)(?:[分분] ?(?:(\d\d?)[秒초])?)?", _clock, time)
    time = _WORD.sub(translate, re.sub(r"(?<=\d)[年月日년월일]", " ", time)).strip(" ,")
    return re.sub(r"\b([ap]m) +(\d\d?[:.]\d\d(?:[:.]\d\d)?)", r"\2 \1", re.sub(" +", " ", time))


def _clock(found: re.Match[str]) -> str:
    return f":{found[1]:0>2}:{found[2] or '':0>2}"


def _key(word: str) -> str:
    return re.sub(r"[.\s]", "", word.lower())


@cache
def _words() -> tuple[dict[str, str], set[str]]:
    """Return the words that have one meaning in all the languages, and those that say nothing of the time."""
    from babel import Locale

    found: dict[str, set[str]] = {"凌晨": {"am"}}
    idle, english = {"uhr"}, Locale("en").months["format"]["abbreviated"]
    for locale in map(Locale.parse, _LANGUAGES.split()):
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                idle.update(_key(day).removesuffix("-feira") for day in locale.days[context][width].values())
                for month, word in locale.months[context][width].items():
                    found.setdefault(_key(word), set()).add(english[month].lower())
            for period, word in locale.day_periods["format"][width].items():
                if half := _HALVES.get(period[:4]):
                    found.setdefault(_key(word), set()).add(half)
        for form in (*locale.date_formats.values(), *locale.datetime_formats.values()):
            idle.update(_key(word) for text in re.findall("'([^']+)'", str(form)) for word in text.split())
    idle |= {"à", "às", "a", "las", "la", "um", "om", "alle", "ore", "klo", "kl", "в", "о", "o"}
    zone_like = {word for word in idle if re.fullmatch("[a-z]{2,3}t", word)}
    return {word: min(its) for word, its in found.items() if len(its) == 1}, idle - zone_like
