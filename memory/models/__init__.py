from memory.models.events import Chunk, Event, EventIndex, IndexBlock, Keyword
from memory.models.facts import (
    MAX_FACT_LENGTH,
    Fact,
    FactQuerySet,
    FactReader,
    FactSource,
    FactTurn,
    FactVector,
    GroupLoan,
    Loan,
    LoanOffer,
    Subject,
)
from memory.models.insights import MAX_INSIGHTS, Confidence, Evidence, Insight
from memory.models.statements import Statement
from memory.models.texts import Block, Notebook
