"""The pages agree with the command, and with each other."""
import re

from support.case import ROOT, Case

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


class Pages(Case):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]+))?\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), f"{page.name} links to {path}")

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name}", PAGES[0].read_text())

    def test_examples_use_options_that_exist(self):
        commands = re.findall(r"^  ([a-z]+)  +[A-Z]", self.profpack("help").text, re.M)
        options = {name: re.findall(r"--[\w-]+", self.profpack("help", name).text) + ["--help"]
                   for name in commands}
        example = rf"\bprofpack ({'|'.join(commands)}) ([^`|#\n]*)"
        examples = [(page, *found) for page in PAGES
                    for found in re.findall(example, page.read_text())]
        self.assertGreater(len(examples), 50)
        for page, command, words in examples:
            for option in re.findall(r"--[\w-]+", words.split(" -- ")[0]):
                self.assertIn(option, options[command], f"{page.name}: profpack {command} {words}")
