"""What a task is about, by a list of subjects and one of products."""

from rearview_server.text.phrases import Classes, Phrases

_RULES = Phrases("topics")
TOPICS = Classes(_RULES, "topics")
PRODUCTS = Classes(_RULES, "products")
