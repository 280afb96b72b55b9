"""Every command's JSON, and the schemas themselves, before an independent validator."""
import json

from support.outputs import OutputsCase, schema_path


class Schemas(OutputsCase):
    def validate(self, documents, schema, status=0):
        paths = [self.write(f"{n}.json", json.dumps(one)) for n, one in enumerate(documents)]
        self.execute("jsonschema", *(f"--instance={path}" for path in paths), schema, status=status)

    def test_outputs_are_valid(self):
        self.require("jsonschema")
        by_schema = {}
        for line, document in self.documents().items():
            by_schema.setdefault(schema_path(line), []).append(document)
        self.assertEqual(set(by_schema), set(schema_path("info").parent.iterdir()))
        for schema, documents in by_schema.items():
            self.validate(documents, schema)
        report = by_schema[schema_path("report")][0]
        report["rows"][0]["self"] = "541"
        self.validate([report], schema_path("report"), status=1)
