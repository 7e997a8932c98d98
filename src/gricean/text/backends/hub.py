"""Files from the Hugging Face hub."""

from gricean.core.errors import GriceanError


def download(model: str, file: str, revision: str | None) -> str:
    """The path of a model's file. The hub's client shows progress, locks the file and keeps it."""
    import huggingface_hub

    try:
        return str(huggingface_hub.hf_hub_download(model, file, revision=revision))
    except Exception as error:
        raise GriceanError(
            f"Cannot load the model {model!r}: it is not a folder, has not been downloaded before, "
            f"and the Hugging Face hub did not supply it. {summary(error)}"
        ) from error


def summary(error: Exception) -> str:
    """A library's error in one line."""
    if "trust_remote_code" in str(error):
        return "it needs code of its own, which gricean never runs."
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:300]
