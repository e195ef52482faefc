"""Each library that opens files natively, against the real one where it is installed."""

import pytest

from tests.child.hooked import hooked, names
from tests.project import levels

NUMPY = "import numpy as np; x, y, image = np.eye(40), np.arange(40), np.ones((32, 32, 3), 'u1')"
VIDEO = """
for name in 'ab':
    w = cv2.VideoWriter(name + '.avi', cv2.VideoWriter_fourcc(*'MJPG'), 5, (32, 32))
    w.write(image), w.release()
"""
TEXT = "open('t.txt', 'w').write('__label__a the quick brown fox jumps over a lazy dog\\n' * 50)\n"
FRAME = "import pandas as pd; frame = pd.DataFrame({'a': [1.0]})\n"

# The imports, code that writes files, and code that reads every one of them.
CASES = {
    "sqlite3": (
        "sqlite3",
        "for n in 'abc': sqlite3.connect(n + '.db').execute('create table t(x)')",
        "c = sqlite3.connect('a.db'); c.execute('create table if not exists t(x)')\n"
        "c.execute('create temp table u(x)'), c.execute(\"attach 'c.db' as c\")\n"
        "sqlite3.connect('file:b.db?mode=ro', uri=True), sqlite3.connect(':memory:')",
    ),
    "sqlalchemy": (
        "sqlalchemy, pandas",
        FRAME + "frame.to_sql('t', 'sqlite:///a.db')",
        "pandas.read_sql('t', 'sqlite:///a.db')",
    ),
    "duckdb": (
        "duckdb, pandas",
        FRAME + "c = duckdb.connect('a.duckdb'); c.execute('create table t as from frame')\n"
        "def copy(own): c.sql(\"COPY (from own) TO 'b.csv'\")\n"
        "copy(frame), c.table('t').to_parquet('c.parquet'), c.table('t').to_csv('d.csv')\n"
        "c.table('t').to_csv('e.csv'), c.table('t').to_parquet('f.parquet'), c.close()",
        "c = duckdb.connect('a.duckdb'); c.sql(\"select '.', '*.py' from 'b.csv'\").fetchall()\n"
        "duckdb.execute(\"from read_parquet(['c*.parquet'])\"), c.read_csv('d.csv')\n"
        "c.execute('from read_csv(?)', ['e.csv']), duckdb.read_parquet('f.parquet')",
    ),
    "lmdb": (
        "lmdb",
        "for e in lmdb.open('a'), lmdb.open('b.mdb', subdir=False, lock=False):\n"
        "    with e.begin(write=True) as t: t.put(b'k', b'v')",
        "lmdb.open('a', lock=False), lmdb.open('b.mdb', subdir=False, readonly=True, lock=False)",
    ),
    "arrow": (
        "pyarrow as pa, pyarrow.dataset, pyarrow.json",
        "t = pa.table({'a': [1]}); open('e.json', 'w').write('{}')\n"
        "for sink in 'a', pa.OSFile('b', 'w'), pa.output_stream('c'), 'f':\n"
        "    pa.ipc.new_file(sink, t.schema).close()\n"
        "pa.ipc.new_stream('d', t.schema).close(), pa.dataset.write_dataset(t, 'g', format='ipc')",
        "pa.ipc.open_file('a'), pa.OSFile('b'), pa.memory_map('c'), pa.ipc.open_stream('d')\n"
        "pa.json.read_json('e.json'), pa.input_stream('f'), pa.dataset.dataset('g', format='ipc')",
    ),
    "polars": (
        "polars as pl",
        "f = pl.DataFrame({'a': [1]}); f.write_csv('a.csv'), f.write_ipc('c.arrow')\n"
        "f.lazy().sink_parquet('b.parquet')",
        "pl.read_csv('a.csv'), pl.scan_parquet('*.parquet').collect(), pl.read_ipc('c.arrow')\n"
        "pl.read_csv(b'a\\n1')",
    ),
    "pyreadstat": (
        "pyreadstat, pandas",
        FRAME + "pyreadstat.write_sav(frame, 'a.sav'), pyreadstat.write_dta(frame, 'b.dta')",
        "pandas.read_spss('a.sav'), pyreadstat.read_dta('b.dta')",
    ),
    "pyreadr": ("pyreadr", FRAME + "pyreadr.write_rds('a.rds', frame)", "pyreadr.read_r('a.rds')"),
    "lxml": (
        "lxml.etree as e",
        "e.ElementTree(e.Element('a')).write('a.xml')",
        "e.parse('a.xml')",
    ),
    "tables": (
        "tables, pandas",
        FRAME + "frame.to_hdf('a.h5', key='k')",
        "pandas.read_hdf('a.h5')",
    ),
    "netCDF4": (
        "netCDF4, xarray",
        "netCDF4.Dataset('a.nc', 'w').close(), xarray.Dataset({'x': 1}).to_netcdf('b.nc')",
        "assert type(netCDF4.Dataset('a.nc')) is netCDF4.Dataset; xarray.open_dataset('b.nc')",
    ),
    "rasterio": (
        "rasterio",
        "rasterio.open('a.tif', 'w', 'GTiff', 2, 2, 1, dtype='uint8').close()",
        "rasterio.open('a.tif').read()",
    ),
    "pyogrio": (
        "pyogrio",
        "pyogrio.raw.write('a.gpkg', None, [y], ['y'])",
        "pyogrio.raw.read('a.gpkg')",
    ),
    "rdkit": (
        "rdkit.Chem as c",
        "with c.SDWriter('a.sdf') as w: w.write(c.MolFromSmiles('C'))",
        "list(c.SDMolSupplier('a.sdf'))",
    ),
    "pysam": (
        "pysam",
        "pysam.AlignmentFile('a.bam', 'wb', header={'SQ': [{'SN': 'a', 'LN': 1}]}).close()\n"
        "pysam.VariantFile('b.vcf', 'w', header=pysam.VariantHeader()).close()",
        "pysam.AlignmentFile('a.bam', 'rb'), pysam.VariantFile('b.vcf')",
    ),
    "cv2": (
        "cv2, pickle",
        "cv2.imwrite('c.png', image)" + VIDEO,
        "assert pickle.loads(pickle.dumps(cv2.imread))('c.png').any()\n"
        "assert cv2.VideoCapture('a.avi').read()[0] and cv2.VideoCapture().open('b.avi')",
    ),
    "video": ("cv2, av, decord", VIDEO, "av.open('a.avi'), decord.VideoReader('b.avi')"),
    "SimpleITK": (
        "SimpleITK as s",
        "s.WriteImage(s.GetImageFromArray(x), 'a.nii')",
        "s.ReadImage('a.nii')",
    ),
    "soundfile": ("soundfile as s", "s.write('a.wav', x[0], 8000)", "s.read('a.wav')"),
    "librosa": (
        "soundfile, librosa",
        "soundfile.write('a.wav', x[0], 8000)",
        "librosa.load('a.wav', sr=None)",
    ),
    "torchvision": (
        "torch, torchvision.io as io",
        "for n in 'ab': io.write_png(torch.ones(1, 2, 2, dtype=torch.uint8), n + '.png')",
        "io.read_image('a.png'), io.decode_image('b.png')",
    ),
    "torchaudio": (
        "torch, torchaudio, torchcodec as c",
        "torchaudio.save('a.wav', torch.zeros(1, 99), 8000)\n"
        "c.encoders.AudioEncoder(torch.zeros(1, 99), sample_rate=8000).to_file('b.wav')\n"
        "c.encoders.VideoEncoder(torch.zeros(2, 3, 32, 32).byte(), frame_rate=5).to_file('c.avi')",
        "torchaudio.load('a.wav'), c.decoders.AudioDecoder('b.wav')\n"
        "c.decoders.VideoDecoder('c.avi')",
    ),
    "torchscript": (
        # These are `torch.jit.script`, `save` and `load`, which the latest torch does not export.
        "torch.jit._script as s, torch.jit._serialization as files, torch",
        "m = s.script(torch.nn.Linear(1, 1)); m.save('a.pt'), files.save(m, 'b.pt')",
        "files.load('a.pt'), files.load('b.pt')",
    ),
    "onnxruntime": (
        "onnx.parser, onnxruntime as r",
        "onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: [\"\": 17]>'\n"
        "    'g (float x) => (float y) { y = Relu(x) }'), 'a.onnx')",
        "r.InferenceSession('a.onnx')",
    ),
    "xgboost": (
        "xgboost as g",
        "d = g.DMatrix(x, y); d.save_binary('a.bin'), g.train({}, d, 1).save_model('b.json')\n"
        "open('c.txt', 'w').write('1 0:1\\n')",
        "g.DMatrix('a.bin'), g.Booster(model_file='b.json'), g.DMatrix('c.txt?format=libsvm')",
    ),
    "lightgbm": (
        "lightgbm as g",
        "d = g.Dataset(x, y); g.train({}, d, 1).save_model('b.txt'), d.save_binary('a.bin')\n"
        "np.savetxt('c.csv', x, delimiter=',')",
        "g.Dataset('a.bin').construct(), g.Booster(model_file='b.txt').predict('c.csv')",
    ),
    "catboost": (
        "catboost as c",
        "c.CatBoostRegressor(1, allow_writing_files=False).fit(x, y).save_model('a.cbm')\n"
        "np.savetxt('b.tsv', x, delimiter='\\t')",
        "c.CatBoostRegressor().load_model('a.cbm'), c.Pool('b.tsv')",
    ),
    "faiss": ("faiss as f", "f.write_index(f.IndexFlatL2(2), 'a.idx')", "f.read_index('a.idx')"),
    "fasttext": (
        "fasttext as f",
        TEXT + "f.train_supervised('t.txt', thread=12, lr=0).save_model('a.bin')",
        "f.load_model('a.bin'), f.train_supervised(input='t.txt', thread=12, lr=0)",
    ),
    "sentencepiece": (
        "sentencepiece as s, io",
        TEXT + "s.SentencePieceTrainer.train(input='t.txt', model_prefix='a', vocab_size=32)\n"
        "s.SentencePieceTrainer.Train('--input=t.txt --model_prefix=b --vocab_size=32')",
        "p = s.SentencePieceProcessor; p(model_file='a.model'), p().load('b.model')\n"
        "open('a.vocab'), open('b.vocab')\n"
        "s.SentencePieceTrainer.train(input='t.txt', model_writer=io.BytesIO(), vocab_size=32)",
    ),
    "tokenizers": (
        "tokenizers as t",
        TEXT + "t.Tokenizer(t.models.BPE()).save('a.json')",
        "t.Tokenizer.from_file('a.json').train(['t.txt'])",
    ),
    "tensorflow": (
        "tensorflow as tf",
        "for n in 'abcdefg': tf.io.write_file(n + '.txt', '1')\n"
        "tf.io.TFRecordWriter('h.rec').close(), tf.io.gfile.copy('a.txt', 'i.txt')\n"
        "with tf.io.gfile.GFile('j.tmp', 'w') as file: file.write('1')\n"
        "tf.io.gfile.rename('j.tmp', 'j.txt')",
        "d = tf.data; tf.io.read_file('a.txt'), d.TextLineDataset(['b.txt'])\n"
        "d.TFRecordDataset('h.rec'), d.experimental.CsvDataset('c.txt', [0])\n"
        "def load(path, label): return tf.io.read_file(path)\n"
        "list(d.Dataset.from_tensor_slices((np.array(['d.txt', 'e.txt']), [0, 1])).map(load))\n"
        "list(d.Dataset.list_files('f*').interleave(lambda path: d.TextLineDataset(path)))\n"
        "[tf.io.read_file(path) for path in tf.io.gfile.glob('[gi].txt')]\n"
        "tf.io.gfile.GFile('j.txt').read(), tf.io.gfile.listdir('.')",
    ),
}


def case(name):
    modules = (module.split()[0].partition(".")[0] for module in CASES[name][0].split(","))
    return pytest.param(*CASES[name], id=name, marks=pytest.mark.needs(*modules))


@pytest.mark.parametrize(("imports", "writes", "reads"), [*map(case, CASES)])
def test_what_a_library_writes_and_reads_is_seen(folder, imports, writes, reads):
    folder.write("write.py", f"{NUMPY}\nimport {imports}\n{writes}")
    folder.write("read.py", f"{NUMPY}\nimport {imports}\n{reads}")
    _, writing = hooked(folder, "python write.py")
    _, reading = hooked(folder, "python read.py")
    made = {path for path in folder.root.rglob("*") if path.is_file() and path.suffix != ".py"}
    made = names(folder, (path for path in made if path.name != "lock.mdb"))
    assert (writing.faults, reading.faults, reading.writes) == ({}, {}, {})
    assert names(folder, writing.writes) == made
    assert names(folder, reading.reads) == made


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_database_of_data_splits_runs_and_one_of_results_does_not(folder, journal):
    edit = "import sqlite3; sqlite3.connect('data.db').execute('create table t{}(x)')"
    folder.write(
        "train.py",
        f"""
        import os, random, sqlite3, subprocess
        sqlite3.connect("data.db").execute("select * from t1")
        log = sqlite3.connect("tracking.db", timeout=60)
        log.execute("select * from runs").fetchall()
        with log:
            log.execute("insert into runs values (1)")
        if os.environ["SEED"] == "5":
            subprocess.run(["python", "-I", "-c", "{edit.format(2)}"])
        print("acc:", random.random())
        """,
    )
    setup = f"pragma journal_mode={journal}; create table runs(x)"
    folder.run(
        "python", "-c", f"{edit.format(1)}; sqlite3.connect('tracking.db').executescript('{setup}')"
    )
    result = folder.json("exec", "-j", "3", "--shared", "tracking.db", "--", "python", "train.py")
    assert set(levels(result).values()) <= {"note"}
    done = folder.seedrun("exec", "--seeds", "5-6", "--", "python", "train.py", code=3)
    assert "data.db changed" in done.stderr
