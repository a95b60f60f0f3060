"""The keys under which tags and metadata are indexed. Writing and filtering share them."""

from collections.abc import Iterator

from google.protobuf.struct_pb2 import Struct, Value

from rearview_server.storage.entries import hash_of

Scalar = str | float | bool | None


def tag_label(tag: str) -> int:
    return hash_of(f"tag:{tag}")


def value_label(path: str, value: Scalar) -> int:
    if isinstance(value, float):
        value += 0.0  # -0.0 becomes 0.0.
    return hash_of(f"value:{len(path)}:{path}:{type(value).__name__}:{value}")


def string_label(path: str) -> int:
    """Marks a memory that has any string at this path."""
    return hash_of(f"string:{path}")


def number_key(path: str) -> int:
    return hash_of(f"number:{path}")


def scalars(metadata: Struct, prefix: str = "") -> Iterator[tuple[str, Scalar]]:
    """Each scalar with its dotted path. The items of a list all have the list's path."""
    for key, value in metadata.fields.items():
        yield from scalars_in(value, prefix + key)


def scalars_in(value: Value, path: str) -> Iterator[tuple[str, Scalar]]:
    match value.WhichOneof("kind"):
        case "struct_value":
            yield from scalars(value.struct_value, f"{path}.")
        case "list_value":
            for item in value.list_value.values:
                yield from scalars_in(item, path)
        case "null_value" | None:
            yield path, None
        case kind:
            yield path, getattr(value, kind)
