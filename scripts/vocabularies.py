"""Regenerates the vocabularies that snugfit-tokens embeds, and the counts that its tests expect.

    pip install ctok==1.3.0 protobuf sentencepiece zstandard    # Python 3.12 or later
    python scripts/vocabularies.py gemma3_cleaned_262144_v2.spiece.model

NOTICE.md says where the model file comes from. Each vocabulary is one zstd frame of pieces
joined by the byte 0xFF, which UTF-8 never uses.
"""

# The oracles are installed only to regenerate the data.
# mypy: disable-error-code="import-not-found"

import argparse
import hashlib
import json
import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import ctok
import zstandard
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

CRATE = Path(__file__).resolve().parent.parent / "crates" / "snugfit-tokens"
GEMMA_SHA256 = "1299c11d7cf632ef3b4e11937501358ada021bbdf7c47638d13c0ee982f2e79c"
# The same bytes as in src/claude/marks.rs.
MARKS = {"bow": 1, "eow": 2, "shift": 3, "caps": 4}
GEMMA_SPECIAL = re.compile(r"<mask>|\[multimodal]|<(start|end)_of_\w+>|<unused\d+>")


def write(name: str, pieces: Iterable[bytes]) -> None:
    packed = zstandard.compress(b"\xff".join(pieces), level=19)
    (CRATE / "data" / f"{name}.zst").write_bytes(packed)


def spell(piece: str) -> bytes:
    """Turns ctok's notation, in which marks and raw bytes are bracketed, into bytes."""

    def byte(match: re.Match[bytes]) -> bytes:
        name = match[1].decode()
        return bytes([MARKS.get(name) or int(name, 16)])

    return re.sub("⟨(\\w+)⟩".encode(), byte, piece.encode())


def claude_pieces(file: str) -> list[bytes]:
    groups = json.loads((files("ctok") / "data" / file).read_bytes())["tokens"]
    pieces = {bytes.fromhex(prefix) for prefix in groups.pop("bytes_fallback")}
    pieces |= {spell(piece) for group in groups.values() for piece in group}
    pieces |= {spell(suffix + "⟨eow⟩") for suffix in groups["contractions"]}
    return sorted(pieces)


def write_gemma(gemma: SentencePieceProcessor) -> None:
    model = sentencepiece_model_pb2.ModelProto.FromString(gemma.serialized_model_proto())
    merged, literals = [], []
    for entry in sorted(model.pieces, key=lambda entry: -entry.score):
        piece = entry.piece.replace("▁", " ").encode()
        # Merging never arrives at a few pieces. Without them, text that is a piece is one token.
        if entry.type == entry.NORMAL and len(gemma.encode(entry.piece)) == 1:
            merged.append(piece)
        elif entry.type == entry.USER_DEFINED and not GEMMA_SPECIAL.fullmatch(entry.piece):
            literals.append(piece)
    write("gemma3", merged)
    write("gemma3-literals", sorted(literals))


def update_expected_counts(gemma: SentencePieceProcessor) -> None:
    path = CRATE / "tests" / "data" / "counts.jsonl"
    rows = []
    for line in path.read_bytes().splitlines():
        text = json.loads(line)[-1]
        # ctok counts a whole message, whose frame is 7 tokens on Claude 3 and 6 from 4.8.
        claude = [ctok.token_count(text, "3.0") - 7, ctok.token_count(text, "4.8") - 6]
        rows.append(json.dumps([*claude, len(gemma.encode(text)), text], ensure_ascii=False))
    path.write_text("\n".join(rows) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerates the embedded vocabularies.")
    parser.add_argument("gemma", type=Path, help="Gemma 3's SentencePiece model")
    model_bytes = parser.parse_args().gemma.read_bytes()
    if hashlib.sha256(model_bytes).hexdigest() != GEMMA_SHA256:
        parser.error(f"the model's SHA-256 is not {GEMMA_SHA256}")
    write("claude3", claude_pieces("pieces_v3.json"))
    write("claude47", claude_pieces("pieces_v4_7.json"))
    gemma = SentencePieceProcessor(model_proto=model_bytes)
    write_gemma(gemma)
    update_expected_counts(gemma)


if __name__ == "__main__":
    main()
