"""Times the masking of a long prompt."""

import statistics
from argparse import ArgumentParser
from itertools import cycle, islice
from typing import Any

from django.core.management.base import BaseCommand

from chat.benchmarks import seconds_of
from multimind.accounts.models import User
from multimind.outbound.standins.mask import Hiding, Mask
from multimind.outbound.standins.words import Origin, Word

RUNS, WORDS_KNOWN = 20, 50
# Each is a message of the person's, and a sentence that fills the reply.
TURNS = {
    "English": (
        "My daughter Ottilie has had a cough since Monday. Should I ring Dr Adeyemi on 020 7946 0{number:03}?",
        "A cough that follows a cold often lasts for three weeks, and needs only rest and plenty to drink. ",
    ),
    "Chinese": (
        "我女儿周芷若从周一开始咳嗽，要不要打13800138{number:03}问问黄医生？",
        "感冒之后的咳嗽常常会持续两三个星期，多休息、多喝水就可以了，如果发烧再去医院。\n",
    ),
}
REPLY_CHARACTERS = 1000


class Command(BaseCommand):
    help = "Times the stand-ins of a made-up conversation in each language. It stores and sends nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--characters", type=int, default=100_000)

    def handle(self, *args: Any, characters: int, **options: Any) -> None:
        for language, (said, filler) in TURNS.items():
            reply, messages = "".join(islice(cycle(filler), REPLY_CHARACTERS - len(said))), []
            for number in range(characters // REPLY_CHARACTERS):
                messages += [
                    {"role": "user", "content": said.format(number=number % 10)},
                    {"role": "assistant", "content": reply},
                ]
            seconds = []
            for run in range(RUNS):  # with other words each time, so that no compiled pattern is reused
                words = [Word(f"Word{run}x{number}", Origin.LISTED) for number in range(WORDS_KNOWN)]
                seconds.append(seconds_of(Mask(User(), None, Hiding(), words).hidden, messages))
            self.stdout.write(f"{language}: a median of {statistics.median(seconds) * 1000:.1f} ms")
