"""Reads {"variables", "files", "templates"} and prints what real Jinja2 makes of each template, or null."""
import json
import os
import sys

sys.path.append(os.path.join(sys.prefix, "site-packages"))
import jinja2
import yaml


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True

    def represent_text(self, text):
        style = "|" if len(text.splitlines()) > 1 else "'" if text.isnumeric() else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


Dumper.add_representer(str, Dumper.represent_text)


def render(template):
    environment = jinja2.Environment(
        loader=jinja2.DictLoader(request["files"]),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.loopcontrols"],
    )
    environment.globals.update(json.loads(json.dumps(request["variables"])))
    environment.filters.update(
        to_json=json.dumps,
        from_yaml=yaml.safe_load,
        to_yaml=lambda value: yaml.dump(value, Dumper=Dumper, sort_keys=False),
    )
    try:
        return environment.from_string(template).render()
    except Exception:
        return None


request = json.load(sys.stdin.buffer)
json.dump([render(template) for template in request["templates"]], sys.stdout)
