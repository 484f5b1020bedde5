"""The package's version. The build reads it here, so a checkout that is not installed knows it too."""

VERSION = "0.1.0"
