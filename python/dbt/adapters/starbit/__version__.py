import starbit

version = starbit.__version__
