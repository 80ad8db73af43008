import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memory.models import Event
from multimind.accounts.models import User


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output, stderr=StringIO())
    assert not User.objects.exists() and not Event.objects.exists()
    return output.getvalue()


def test_quality_is_measured_on_a_file_in_locomos_format(db, tmp_path):
    lines = [f"Remark {number} on the weather." for number in range(30)] + ["I adopted a tortoise."]
    session = [{"speaker": "Ann" if n % 2 == 0 else "Bo", "dia_id": f"D1:{n}", "text": t} for n, t in enumerate(lines)]
    talk = {
        "speaker_a": "Ann",
        "speaker_b": "Bo",
        "session_1": session,
        "session_1_date_time": "1:56 pm on 8 May, 2023",
    }
    questions = [{"question": "Who has a tortoise?", "evidence": ["D1:30"], "category": kind} for kind in (1, 5)]
    (tmp_path / "set.json").write_text(json.dumps([{"conversation": talk, "qa": questions}]))
    heading, *_baselines, product = run("benchmark_recall", tmp_path / "set.json").splitlines()
    assert heading.startswith("1 questions") and product.split() == ["MultiMind", "1.000", "1.000"]


def test_the_share_of_needs_that_is_quoted_is_measured(db, tmp_path):
    talk = {"at": "2024-05-01T12:00:00Z", "messages": [{"role": "user", "content": "I adopted a tortoise."}]}
    question = {"question": "What pet do I have?", "needs": ["adopted a tortoise", "never said"]}
    (tmp_path / "set.json").write_text(json.dumps({"people": [{"conversations": [talk], "questions": [question]}]}))
    assert run("benchmark_recall", tmp_path / "set.json") == "1 questions: 0.500 of their needs are quoted\n"


def test_a_file_that_is_no_data_set_is_refused(db, tmp_path):
    (tmp_path / "set.json").write_text("{}")
    with pytest.raises(CommandError, match="Cannot read"):
        run("benchmark_recall", tmp_path / "set.json")


def test_speed_is_measured_and_the_made_up_people_are_erased(transactional_db):
    output = run("benchmark_recall_speed", "--turns", "30", "--others", "5", "--queries", "2", "--chunks", "2")
    assert "30 turns: median" in output
