"""How a model that is written to files gains fields, and yet old files keep their bytes."""

from typing import Any, ClassVar

from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer


class Stored(BaseModel):
    """Writes each of its `later_fields`, which came after release 1.0, only off its default."""

    later_fields: ClassVar[tuple[str, ...]] = ()

    @model_serializer(mode="wrap")
    def _canonical(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        values = dump(self)
        for name in self.later_fields:
            if getattr(self, name) == type(self).model_fields[name].default:
                values.pop(name, None)
        return values
