"""The flows' parameters, with the help that Prefect's UI shows in its forms."""

from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

ConfigName = Annotated[
    str | None,
    Field(description="A preset's name, such as `demo`, or the path of a TOML file."),
]
Settings = Annotated[
    dict[str, Any] | None,
    WithJsonSchema({}),  # the UI gives a JSON editor to a parameter without a type
    Field(
        description="Keys of the configuration, as JSON, which override those of the file. For "
        'example: `{"chars": "0123456789", "words": {"count": 16}}`. Keep `workspace` as it is.'
    ),
]
Workers = Annotated[int | None, Field(description="The most cores to use; all by default.")]

Data = Annotated[
    list[str] | None,
    Field(description="Paths of labelled crops (a CSV file or class folders) or scenes (JSONL)."),
]
Lines = Annotated[
    list[str] | None,
    Field(description="Paths of CSV files that list images of lines, as `path,text`."),
]
Models = Annotated[
    list[str] | None,
    Field(description="Paths of models, or `current` for the workspace's; else the bundled one."),
]
Predictions = Annotated[
    list[str] | None,
    Field(description="Paths of another program's answers, as JSON Lines or CSV."),
]
