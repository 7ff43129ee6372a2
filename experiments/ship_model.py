"""Put a BiLSTM model into the package, without Navec's codes, which it then reads from the natasha wheel."""

import argparse
import json
import shutil
import zlib

import numpy as np
from safetensors.numpy import load_file, save_file

from ner_mtl._internal.files import atomic_path
from ner_mtl.encoders.bilstm.features import VECTORS
from ner_mtl.runtime.folder import MANIFEST, SHIPPED, ModelFolder, file_record
from ner_mtl.vectors.navec import navec_codes


def without_navec(arrays):
    codes, table = np.array(navec_codes()), arrays["table"]
    parts = codes.shape[1]
    row_of = {row.tobytes(): number for number, row in enumerate(codes)}
    # Row 0 is the unknown word, whose codes are never read.
    rows = np.array([0, *(row_of[row.tobytes()] for row in table[1:, :parts])], np.int32)
    own = {"table": np.ascontiguousarray(table[:, parts:]), "navec_rows": rows}
    return arrays | own | {"navec_crc32": np.array([zlib.crc32(codes)], np.uint32)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    model = ModelFolder(parser.parse_args().model)
    with atomic_path(SHIPPED) as draft:
        shutil.copytree(model.path, draft)
        save_file(without_navec(load_file(draft / VECTORS)), draft / VECTORS)
        shutil.copymode(draft / MANIFEST, draft / VECTORS)
        manifest = json.loads((draft / MANIFEST).read_bytes())
        manifest["files"][VECTORS] = file_record(draft / VECTORS)
        (draft / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
        shutil.rmtree(SHIPPED, ignore_errors=True)
    print(f"{SHIPPED}: {sum(path.stat().st_size for path in SHIPPED.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
