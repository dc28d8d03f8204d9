"""Reading and writing for an agent. Some ask for this though we do not offer it."""

from pathlib import Path

from acp import RequestError, schema
from pydantic import ValidationError

from gsd_git.agents.streams.events import Json

READ, WRITE = "fs/read_text_file", "fs/write_text_file"


def serve(method: str, file: Path, request: Json) -> Json:
    try:
        if method == WRITE:
            text = schema.WriteTextFileRequest.model_validate(request).content
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode(errors="replace"))
            return {}
        asked = schema.ReadTextFileRequest.model_validate(request)
        lines = file.read_bytes().splitlines(keepends=True)[(asked.line or 1) - 1 :][: asked.limit]
        return {"content": b"".join(lines).decode(errors="replace")}
    except FileNotFoundError as error:
        raise RequestError.resource_not_found(str(file)) from error
    except (OSError, ValidationError) as error:
        raise RequestError.invalid_params({"reason": str(error)}) from error
