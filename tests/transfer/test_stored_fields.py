"""These fail when something new is stored, until it is exported or named here as operational."""

import pytest

from rearview.v1.admin_service_pb2 import Namespace
from rearview.v1.transfer_pb2 import ExportedMemory
from rearview_server.storage import keys, ledger, records_pb2
from rearview_server.transfer.departure import RECORD_FIELDS
from rearview_server.transfer.progress import SESSION_FIELDS

# For each message: the fields that an export carries, and those that an import works out anew or
# that belong to the running of one server.
FIELDS = {
    "MemoryRecord": (
        f"memory fingerprint gist {' '.join(RECORD_FIELDS)}",
        "sequence vector_state vector_count",
    ),
    "SessionRecord": (f"rules llm {' '.join(SESSION_FIELDS)}", "last_job_id unreported_ids"),
    "Cursor": ("through revisits", "bad_answers"),
    "Sighting": ("source_id session_id claim event_micros day hour in_chinese", ""),
    "IndexEntry": (
        "assertions update_micros",
        """version kind state role session speaker event_micros expire_micros event_day
        vector_count passage_lengths terms entities labels numbers day_ranges traits
        question_percent supersede_micros importance standing source_sequences successor
        first_source last_source""",
    ),
    "NamespaceRecord": (
        "info",
        """incarnation last_sequence llm_usage_day archive_due_micros trace_start trace_end
        vector_set reembedded_through next_dimension""",
    ),
    "Namespace": (
        "name settings embedder",
        """dimension memory_count pending_vector_count revision create_time update_time llm_usage
        stored_bytes reembedding""",
    ),
}
OPERATIONAL = "ApiKeyRecord JobRecord Receipt LogPart LoggedChange TraceRecord TracedItem Erasure"
TABLES = {
    keys: (
        "CONTENTS NAMESPACES RECORDS VECTORS WORD_CODES HISTORY LEDGER USES",
        """FORMAT_VERSION UNFINISHED_JOBS PENDING_VECTORS EXPIRIES LOG_EXPIRIES ERASURES
        ERASURE_RECEIPTS PURGES API_KEYS MARKS SEQUENCES_BY_ID SEQUENCES_BY_FINGERPRINT
        ENTRIES UNMOVED JOBS RECEIPTS LOG TRACE""",
    ),
    ledger: ("SESSIONS SIGHTINGS CHANGED_HABITS SOURCES MADE SIGHTED DISMISSED USES", ""),
}
STORED = {**records_pb2.DESCRIPTOR.message_types_by_name, "Namespace": Namespace.DESCRIPTOR}


def test_export_knows_every_stored_message():
    assert set(STORED) == {*FIELDS, *OPERATIONAL.split()}


@pytest.mark.parametrize("message", FIELDS)
def test_export_knows_every_stored_field(message):
    assert set(STORED[message].fields_by_name) == set(" ".join(FIELDS[message]).split())


@pytest.mark.parametrize("module", TABLES)
def test_export_knows_every_table(module):
    tables = {
        name.lstrip("_")
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, bytes | tuple)
    }
    assert tables == set(" ".join(TABLES[module]).split())


def test_the_fields_of_a_record_are_exported_under_their_own_names():
    assert set(RECORD_FIELDS) <= set(ExportedMemory.DESCRIPTOR.fields_by_name)
