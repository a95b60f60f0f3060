from rearview.v1.memory_pb2 import Memory


def traits_of(memory: Memory) -> int:
    return 0
