"""The service's routes."""

import io
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from fastapi.security import HTTPBearer

from gricean.service.batcher import Batcher, Job
from gricean.service.gate import Gate, refusal
from gricean.service.schemas import AnnotateRequest, ErrorAnswer, NoteAnswer, ReadingAnswer, RemarkRequest
from gricean.show.report import write_report
from gricean.text.documents.annotator import Annotator
from gricean.text.documents.document import message_in
from gricean.text.documents.sources import DocumentSource
from gricean.text.interpreter import Interpreter, characters_in
from gricean.text.scenarios.scenario import Scenario

REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorAnswer, "description": description}
    for status, description in {
        400: "The body is not UTF-8.",
        401: "The key is missing or wrong.",
        413: "The request is too large.",
        415: "The request is not JSON.",
        422: "A field is missing or wrong.",
        503: "The queue is full.",
    }.items()
}
PAIR_CHARACTERS = 50
"""About what a pair of texts costs besides its own characters."""


def create_app(interpreter: Interpreter, key: str = "") -> FastAPI:
    """The service, with its model loaded. With a `key`, every POST must carry it."""
    interpreter.interpret("It is ready.")
    batcher, listeners = (
        Batcher(),
        [each.listener for each in Annotator(interpreter, True, None).interpreters],
    )
    write_report(page := io.StringIO(), "What was meant?", template="service.html", script="service.js")

    # FastAPI's own pages of documentation load scripts from the network.
    app = FastAPI(title="gricean", version=version("gricean"), docs_url=None, redoc_url=None)
    app.add_middleware(Gate, key=key)
    app.add_exception_handler(RequestValidationError, _invalid)
    described: dict[str, Any] = {"responses": REFUSALS, "dependencies": [Depends(HTTPBearer())] * bool(key)}

    @app.post("/interpret", response_model=ReadingAnswer, **described)
    async def interpret(remark: RemarkRequest, request: Request) -> dict[str, Any]:
        """Say what one remark meant, and by which strategy."""
        scenario = Scenario(**remark.model_dump())
        job = Job([interpreter.listener], [scenario], _remark_size(scenario), request.is_disconnected)
        [[reading]] = await batcher.read(job)
        return reading.to_dict()

    @app.post("/annotate", response_model=list[NoteAnswer], response_model_exclude_unset=True, **described)
    async def annotate(asked: AnnotateRequest, request: Request) -> list[dict[str, Any]]:
        """Give each document a verdict, and the sentence behind it, in order."""
        own = Annotator(interpreter, asked.sentiment, asked.threshold)
        source = DocumentSource([document.model_dump() for document in asked.documents], {})
        documents = await run_in_threadpool(lambda: [entry.scenario for entry in source])
        size = sum(map(_document_size, documents))
        job = Job(listeners[: len(own.interpreters)], documents, size, request.is_disconnected)
        notes = map(own.note, zip(*await batcher.read(job), strict=True))
        return [each.model_dump(include={"id"}, exclude_none=True) | next(notes) for each in asked.documents]

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, however full the queue is."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page.getvalue(), headers={"X-Frame-Options": "DENY"})

    return app


def _remark_size(scenario: Scenario) -> int:
    return characters_in(scenario) + PAIR_CHARACTERS * len(scenario.meanings)


def _document_size(document: Scenario) -> int:
    return len(document.context) + sum(
        max(len(each), PAIR_CHARACTERS) for each in message_in(document).sentences
    )


async def _invalid(_: Request, error: Any) -> Response:
    """The first fault and its place. FastAPI's own answer would repeat the caller's text."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return refusal(422, f"The body is not valid JSON: {first['ctx']['error']}.")
    place = ".".join(map(str, first["loc"][1:]))[:100] or "body"
    return refusal(422, f"{place}: {first['msg']}.")
