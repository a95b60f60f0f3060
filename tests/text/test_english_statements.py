"""English as it is typed. An expectation is `subject.attribute=value`, joined by semicolons."""

import pytest

from rearview_server.text.statements import find_statements

READ = {
    "plain": {
        "Two weeks ago we relocated to Lisbon.": "residence=Lisbon",
        "I moved to Chicago in May and started working at Boeing.": (
            "residence=Chicago; employer=Boeing"
        ),
        "I started a job at Initech as a tester.": "employer=Initech; occupation=tester",
        "I'm a law student at Durham University.": (
            "studies=law; occupation=law student; school=Durham University"
        ),
        "I've had asthma since childhood.": "medical_condition=asthma",
        "Me and my wife live in Cork.": "residence=Cork",
        "Hello, I am Ngozi.": "name=Ngozi",
    },
    "no subject": {
        "been vegan since 2019": "diet=vegan",
        "ugh, can't stand olives": "dislikes=olives",
        "Big fan of jazz, not so keen on opera": "likes=jazz; dislikes=opera",
        "Originally from Lagos, now based in Leeds": "hometown=Lagos; residence=Leeds",
        "ICU nurse here, any tips for sore feet?": "occupation=ICU nurse",
        "As a vegetarian, what can I order?": "diet=vegetarian",
        "new number is 07700 900123": "phone=07700 900123",
        "you can reach me at jo@example.com": "email=jo@example.com",
    },
    "no capitals": {
        "i live in leeds and i work at acme": "residence=leeds; employer=acme",
        "I live in salt lake city": "residence=salt lake city",
        "I work at acme corp": "employer=acme corp",
    },
    "after a label": {
        "Customer profile: Dana Whitlock lives in Reno.": "Dana Whitlock.residence=Reno",
        "A bit about me: I'm a pastry chef.": "occupation=pastry chef",
    },
    "open values": {
        "I work as a cheesemonger.": "occupation=cheesemonger",
        "I'm allergic to quinoa.": "allergy=quinoa",
        "I was diagnosed with Hashimoto's last year.": "medical_condition=Hashimoto's",
        "We have a cockapoo called Biscuit.": "pet=cockapoo called Biscuit",
    },
    "code names": {
        "The search revamp is codenamed Osprey.": "search revamp.code_name=Osprey",
        "Our new project is codenamed Atlas.": "project.code_name=Atlas",
        "Let's use Kestrel as the codename.": "project.code_name=Kestrel",
        "We're calling the project Nimbus for now.": "project.code_name=Nimbus",
        "Project codename: Marlin": "project.code_name=Marlin",
    },
    "customers": {
        "I never pay full price.": "sensitive_to=full price",
        "I'm always looking for a good deal.": "sensitive_to=deal",
        "I complained last week about the broken lid.": "complaint=broken lid",
        "I'm really unhappy with the delivery.": "complaint=delivery",
        "order number is A-48812": "order_number=A-48812",
    },
    "relations": {
        "Priya is on the platform team and reports to Marcus.": (
            "Priya.team=platform team; Priya.manager=Marcus"
        ),
        "order-service talks to inventory-db": "order-service.depends_on=inventory-db",
        "Diego is our DBA.": "Diego.occupation=DBA",
    },
    "tastes": {
        "I love crime and sci-fi novels.": "likes=crime and sci-fi novels",
        "I love the smell of rain.": "likes=smell of rain",
        "I prefer oat milk in my coffee.": "preferred_milk=oat milk in my coffee",
        "I hate waking up early.": "dislikes=waking up early",
        "I always fly Delta.": "habit=fly Delta",
    },
    "events": {
        "Treated myself to a croissant": "order=croissant",
        "ended up ordering pad thai again": "order=pad thai",
        "one oat latte with an extra shot please": "order=oat latte",
        "Just got back from a run": "do=run",
    },
}
REFUSED = {
    "the thing in view": "I love the color and texture.|I love the dark sky.|Love the new layout",
    "another's participle": "Born in Ulm, Einstein studied in Zurich."
    "|Based in Berlin, the company makes bikes.|Living in London is expensive.",
    "roles": "As a doctor, what would you recommend?|As a student I lived in Paris."
    "|As a developer, I want to export logs so that I can debug.|No doctor here.",
    "labels of others": "Tom: I live in Paris|Sample bio: I live in Paris|Her note: I'm vegan",
    "no job": "We work as a team.|I'm a hard worker|I'm at Starbucks now|I work for charity",
    "no name": "My wife is allergic to latex.|my son is autistic|My dog is lethargic",
    "no home": "Moved to Trash.|i live in hope|I moved to Google Docs",
    "figures of speech": "I'm allergic to corporate jargon|I take Uber for my commute"
    "|I always run into this error|The project is called off",
}


@pytest.mark.parametrize(
    ("text", "expected"), [row for table in READ.values() for row in table.items()]
)
def test_everyday_english_is_read(text: str, expected: str) -> None:
    found = (f"{it.subject}.{it.attribute}={it.value}".lstrip(".") for it in find_statements(text))
    assert "; ".join(found) == expected


@pytest.mark.parametrize("text", [text for row in REFUSED.values() for text in row.split("|")])
def test_the_same_forms_with_another_sense_are_refused(text: str) -> None:
    assert find_statements(text) == []
