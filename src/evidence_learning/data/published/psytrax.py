"""The 26 mice that Samuel Liebana published with psytrax, learning a contrast task."""

import hashlib
import io
from pathlib import Path

import numpy as np
import pandas as pd

from evidence_learning.data.published.download import cache_folder, download
from evidence_learning.errors import InputError

_ADDRESS = (
    "https://raw.githubusercontent.com/SamuelLiebana/psytrax/"
    "a68e56e169c0f3f6d7ac1dc82dc6c7334f40316b/data"
)
_SHA256 = {
    "DAP007": "baab6f4dfe614d0d151f494a898a454858261d41257e12c65265ce487373137d",
    "DAP009": "cee76d49371564ee5dcefe686375dd7f9b57de3f1c52f1f4c2925f39c2afee9b",
    "DAP011": "151fe16bd02346e127f98d87aa5a1c242bd5223479207b2856eb60c9541e63c5",
    "DAP013": "58b88b001e00deaa05671d30bc7c6fd427534348d1609e7afc82d842d76ec2e9",
    "DAP014": "4404957620d58979f1d3d2e9ec1161c5b2c0508d6dcfa16a770a57ca3ba12695",
    "DAP015": "fd2df6d3ab6b6f0a2f7bcc122ab6757562fea640012cee23371eaa8200722770",
    "DAP017": "fc86fda050bd5b245236fed88ff33661c7dabd14e02aa52b5682f468e1ad7f18",
    "DAP019": "682666ff0a8a033a7642ab0707a7641ec6922f5a400cce2bd1b3a3d0fa912f11",
    "DAP022": "d0a9a4598ca23f9859345e46b1bc1468f3f833545c2dfa35ca030953979c24ae",
    "DAP023": "13c8f39a76776ff2ed2d645d31986575e1d9a10b2bec4ae04d670824635edc6c",
    "DAP024": "571e2ba9595d26d75d7d15cd1665ac016ce049a411578b6a70e19ced0e28ac95",
    "DAP027": "5262f1e28d7e50300d64f07b31ac80771b132cefafe31d4863133bd989e9a988",
    "DAP028": "87d147586ded732f0e1c50200d663119c845a9a428f8ea7ceaf3c94d680fdf34",
    "DAP031": "ed12654237c415fa9ad1901b971888627b92e3558b648e01616cf41bebf732de",
    "DAP033": "dea23fd91272dacf87af4b2ff571c74075c00065d33f2636ace59b4f8653c2d3",
    "DAP035": "607e4c557b8bb2613016a462a2083c5c607d2676f36d36ba2c6adfe4dd404a8f",
    "DAP037": "834397e4d4a34d7e3e3b8124074c9eb9ed001ee6e43f945fd3b5687591e9ae06",
    "DAP039": "01cdc4946894456f3ac5b9f5af853ed56ae92de51b1c56f7d4978e0a4d9054e6",
    "DAP044": "a0fd2e7e546d4ef708c1b08af63e801b4bf5afa3877868efc9fde4a8e3dd4771",
    "DAP048": "777f3e0a83b52635bed35235e7835436d8850a66d38263243ece61e79ea00a8c",
    "DAP050": "5704103e52649059ed7229e69a32823d24786ba1947663f7d9001ff9c8ff0deb",
    "DAP051": "096dc1b8f6e8c9d6dd2217eda83e974bc88b9ee66dbde381221707dc2fd32d16",
    "DAP053": "a5c25a90fb5123454ac88be773ecbf0d045ebc80ba8e9a284b8a6ec3b7630252",
    "DAP059": "c632861be430495197a8399378d4cb9b4fbcb0495778f0a7e22e64721ff93676",
    "DAP060": "d83ee130bcbfd16c9dd89c95b8e7b20f82b747ba243b923a64e6d5deec04dc88",
    "DAP069": "849b639521611fba02bd53b9f567f37e95c468623b13f64ee3777b54941c9f2b",
}


def fetch_mice() -> list[Path]:
    """Each mouse's file, downloaded if the cache lacks it."""
    folder = cache_folder() / "psytrax"
    return [
        download(f"{_ADDRESS}/{mouse}_data.npy", sha256, folder / f"{mouse}_data.npy")
        for mouse, sha256 in _SHA256.items()
    ]


def read_mice(files: list[Path]) -> pd.DataFrame:
    """All the mice as one table, under the standard names."""
    mice = []
    for file, (mouse, sha256) in zip(files, _SHA256.items(), strict=True):
        content = file.read_bytes()
        # A pickle can run code, so the very bytes that are opened must have the pinned digest.
        if hashlib.sha256(content).hexdigest() != sha256:
            raise InputError(f"{file} changed while it was being read.")
        record = np.load(io.BytesIO(content), allow_pickle=True).item()
        lengths = record.get("session_lengths", [len(record["responses"])])
        columns = {
            "participant": mouse,
            "session": np.repeat(np.arange(len(lengths)) + 1, lengths),
            "choice": record["responses"],
            "x1": record["inputs"]["c"],
        }
        mice.append(pd.DataFrame(columns))
    return pd.concat(mice, ignore_index=True)
