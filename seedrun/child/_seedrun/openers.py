"""Functions that open files from C, C++ or Rust, where `open` does not see it.

A row has the module, its functions, the position and keyword of the path, and how it is used:

  r     read
  tree  read, and it may be a folder or a glob
  w     written, and it may be a folder
  mode  as the next argument says, in the words of `open`
  draw  no path: it trains with a generator that the hook cannot watch
  listdir, glob, rename: as by the standard library's function

A library's writers belong here with its readers, or what a run writes and reads back would be
taken for its input. Databases are in `libraries/databases.py`.
"""

_TF = "tensorflow.python."
_POLARS_KINDS = ("csv", "parquet", "ipc", "ndjson", "json", "avro")


def _each(*patterns: str) -> str:
    return " ".join(pattern.format(kind) for pattern in patterns for kind in _POLARS_KINDS)


OPENERS = (
    # Tables
    ("pyarrow", "memory_map", 0, "path", "mode"),
    ("pyarrow", "OSFile.__init__", 1, "path", "mode"),
    ("pyarrow", "input_stream", 0, "source", "r"),
    ("pyarrow", "output_stream", 0, "source", "w"),
    ("pyarrow.csv", "read_csv open_csv", 0, "input_file", "r"),
    ("pyarrow.csv", "write_csv", 1, "output_file", "w"),
    ("pyarrow.json", "read_json open_json", 0, "input_file", "r"),
    ("pyarrow.dataset", "dataset", 0, "source", "tree"),
    ("pyarrow.dataset", "write_dataset", 1, "base_dir", "w"),
    ("pyarrow.feather", "read_table", 0, "source", "r"),
    ("pyarrow.feather", "write_feather", 1, "dest", "w"),
    ("pyarrow.ipc", "RecordBatchFileReader.__init__", 1, "source", "r"),
    ("pyarrow.ipc", "RecordBatchStreamReader.__init__", 1, "source", "r"),
    ("pyarrow.ipc", "RecordBatchFileWriter.__init__", 1, "sink", "w"),
    ("pyarrow.ipc", "RecordBatchStreamWriter.__init__", 1, "sink", "w"),
    ("pyarrow.orc", "ORCFile.__init__", 1, "source", "r"),
    ("pyarrow.orc", "ORCWriter.__init__", 1, "where", "w"),
    ("pyarrow.fs", "FileSystem.open_input_file FileSystem.open_input_stream", 1, "path", "r"),
    ("pyarrow.fs", "FileSystem.open_output_stream", 1, "path", "w"),
    ("pyarrow.parquet", "ParquetDataset.__init__", 1, "path_or_paths", "tree"),
    ("pyarrow.parquet", "ParquetFile.__init__", 1, "source", "r"),
    ("pyarrow.parquet", "ParquetWriter.__init__", 1, "where", "w"),
    ("polars", _each("read_{}", "scan_{}"), 0, "source", "tree"),
    ("polars", "read_lines scan_lines", 0, "source", "tree"),
    ("polars", _each("DataFrame.write_{}"), 1, "file", "w"),
    ("polars", _each("LazyFrame.sink_{}"), 1, "path", "w"),
    # `load_dataset` opens its files once, and from then on only its cache of them.
    ("datasets.data_files", "DataFilesList.__init__", 1, "data_files", "r"),
    ("pyreadstat", "read_sav read_dta read_sas7bdat read_xport read_por", 0, "filename_path", "r"),
    ("pyreadstat", "write_sav write_dta write_xport write_por", 1, "dst_path", "w"),
    ("pyreadr", "read_r", 0, "path", "r"),
    ("pyreadr", "write_rds write_rdata", 0, "path", "w"),
    ("lxml.etree", "parse", 0, "source", "r"),
    ("lxml.etree", "_ElementTree.write", 1, "file", "w"),
    # Arrays, maps, molecules and reads
    ("h5py", "File.__init__", 1, "name", "mode"),
    ("tables.file", "File.__init__", 1, "filename", "mode"),
    ("netCDF4", "Dataset.__init__", 1, "filename", "mode"),
    ("rasterio", "open", 0, "fp", "mode"),
    ("pyogrio.raw", "read open_arrow", 0, "path_or_buffer", "r"),
    ("pyogrio.raw", "write", 0, "path", "w"),
    ("pyogrio.raw", "write_arrow", 1, "path", "w"),
    ("rdkit.Chem.rdmolfiles", "SDMolSupplier.__init__", 1, "fileName", "r"),
    ("rdkit.Chem.rdmolfiles", "SDWriter.__init__", 1, "fileName", "w"),
    ("pysam", "AlignmentFile.__init__ VariantFile.__init__", 1, "filename", "mode"),
    # Images, sound and video
    ("cv2", "imread imreadmulti", 0, "filename", "r"),
    ("cv2", "imwrite imwritemulti", 0, "filename", "w"),
    ("cv2", "VideoCapture.__init__ VideoCapture.open", 1, "filename", "r"),
    ("cv2", "VideoWriter.__init__ VideoWriter.open", 1, "filename", "w"),
    ("SimpleITK.extra", "ReadImage", 0, "fileName", "r"),
    ("SimpleITK.extra", "WriteImage", 1, "fileName", "w"),
    ("soundfile", "SoundFile.__init__", 1, "file", "mode"),
    ("av", "open", 0, "file", "mode"),
    ("decord.video_reader", "VideoReader.__init__", 1, "uri", "r"),
    ("torchvision.io.image", "read_file", 0, "path", "r"),
    ("torchvision.io.image", "write_file", 0, "filename", "w"),
    ("torchaudio", "load", 0, "uri", "r"),
    ("torchaudio", "save", 0, "uri", "w"),
    ("torchcodec.decoders", "AudioDecoder.__init__ VideoDecoder.__init__", 1, "source", "r"),
    ("torchcodec.encoders", "AudioEncoder.to_file VideoEncoder.to_file", 1, "dest", "w"),
    # Models, their data sets and their vocabularies
    ("torch.serialization", "save", 1, "f", "w"),
    ("torch.jit._serialization", "load", 0, "f", "r"),
    ("torch.jit._serialization", "save", 1, "f", "w"),
    ("torch.jit._script", "RecursiveScriptModule.save", 1, "f", "w"),
    ("safetensors", "safe_open.__init__", 1, "filename", "r"),
    ("safetensors", "serialize_file", 1, "filename", "w"),
    ("onnxruntime", "InferenceSession.__init__", 1, "path_or_bytes", "r"),
    ("xgboost.core", "DMatrix.__init__", 1, "data", "r"),
    ("xgboost.core", "Booster.load_model", 1, "fname", "r"),
    ("xgboost.core", "Booster.save_model DMatrix.save_binary", 1, "fname", "w"),
    ("xgboost.core", "Booster.update Booster.boost", 0, "", "draw"),
    ("lightgbm.basic", "Booster.update", 0, "", "draw"),
    ("catboost.core", "CatBoost.fit CatBoost._fit", 0, "", "draw"),
    ("lightgbm.basic", "Dataset.__init__ Booster.predict", 1, "data", "r"),
    ("lightgbm.basic", "Booster.__init__", 3, "model_file", "r"),
    ("lightgbm.basic", "Booster.save_model Dataset.save_binary", 1, "filename", "w"),
    ("catboost.core", "Pool.__init__", 1, "data", "r"),
    ("catboost.core", "CatBoost.load_model", 1, "fname", "r"),
    ("catboost.core", "CatBoost.save_model", 1, "fname", "w"),
    ("faiss", "read_index", 0, "", "r"),
    ("faiss", "write_index", 1, "", "w"),
    ("fasttext.FastText", "load_model", 0, "path", "r"),
    ("fasttext.FastText", "train_supervised train_unsupervised", 0, "input", "r"),
    ("fasttext.FastText", "_FastText.save_model", 1, "path", "w"),
    ("sentencepiece", "SentencePieceProcessor.LoadFromFile", 1, "filename", "r"),
    ("tokenizers", "Tokenizer.from_file", 0, "path", "r"),
    ("tokenizers", "Tokenizer.train", 1, "files", "r"),
    ("tokenizers", "Tokenizer.save", 1, "path", "w"),
    (_TF + "lib.io.file_io", "FileIO.__init__", 1, "name", "mode"),
    (_TF + "lib.io.file_io", "copy_v2", 1, "dst", "w"),
    (_TF + "lib.io.file_io", "rename_v2", 1, "dst", "rename"),
    (_TF + "lib.io.file_io", "list_directory_v2", 0, "path", "listdir"),
    (_TF + "lib.io.file_io", "get_matching_files_v2", 0, "pattern", "glob"),
    (_TF + "lib.io.tf_record", "TFRecordWriter.__init__", 1, "path", "w"),
    (_TF + "ops.gen_io_ops", "read_file", 0, "filename", "r"),
    (_TF + "ops.gen_io_ops", "write_file", 0, "filename", "w"),
    (_TF + "ops.gen_io_ops", "matching_files", 0, "pattern", "glob"),
    (_TF + "data.experimental.ops.readers", "CsvDatasetV2.__init__", 1, "filenames", "r"),
    # tf.data's readers pass their files through this, as do scripts that map over paths.
    (_TF + "data.ops.from_tensor_slices_op", "_TensorSliceDataset.__init__", 1, "element", "r"),
)
