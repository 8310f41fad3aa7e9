"""Fetches articles politely: by each site's robots.txt, one at a time, with pauses and backing off."""

import time
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from urllib.parse import urljoin, urlsplit
from urllib.robotparser import RobotFileParser

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from biosift.errors import InputError, Report
from biosift.training.corpus import page_text

_AGENT = f"biosift/{version('biosift')}"
_TIMEOUT = 30
_LARGEST = 20_000_000  # bytes
_MOST_REDIRECTS = 5


def fetch_texts(urls: Iterable[str], pause: float, report: Report) -> Iterator[str]:
    """Each page's article. `pause` is the least number of seconds between two requests to one site."""
    with requests.Session() as session:
        retry = Retry(3, backoff_factor=pause, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
        for scheme in "http://", "https://":
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        session.headers["User-Agent"] = _AGENT
        sites: dict[str, _Site] = {}
        for url in dict.fromkeys(urls):
            try:
                yield page_text(_follow(url, session, sites, pause), url)
            except (requests.RequestException, ValueError) as error:
                report(InputError(f"{url}: {error}"))
            except InputError as error:
                report(error)


def _follow(url: str, session: requests.Session, sites: dict[str, _Site], pause: float) -> bytes:
    """Redirects are followed here, as each may lead to another site with its own rules."""
    for _ in range(_MOST_REDIRECTS + 1):
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise ValueError("not an http or https address")
        if (root := f"{parts.scheme}://{parts.netloc}") not in sites:
            sites[root] = _Site(session, root, pause)
        with sites[root].get(url) as response:
            if not response.is_redirect:
                response.raise_for_status()
                if "html" not in (kind := response.headers.get("Content-Type", "html")):
                    raise ValueError(f"not a web page, but {kind}")
                return _body(response)
            url = urljoin(url, response.headers["Location"])
    raise ValueError("too many redirects")


def _body(response: requests.Response) -> bytes:
    content = bytearray()
    for part in response.iter_content(1 << 16):
        if len(content := content + part) > _LARGEST:
            raise ValueError(f"larger than {_LARGEST // 10**6} MB")
    return bytes(content)


class _Site:
    def __init__(self, session: requests.Session, root: str, pause: float) -> None:
        self._session = session
        self._rules = RobotFileParser()
        with session.get(f"{root}/robots.txt", timeout=_TIMEOUT, stream=True) as response:
            # RFC 9309: a missing file allows everything, and one that the server fails to give allows nothing.
            absent = ["User-agent: *", "Disallow: /"] if response.status_code >= 500 else []
            self._rules.parse(_body(response).decode("utf-8-sig", "replace").splitlines() if response.ok else absent)
        self._pause = max(pause, float(self._rules.crawl_delay(_AGENT) or 0))
        self._last = time.monotonic()

    def get(self, url: str) -> requests.Response:
        if not self._rules.can_fetch(_AGENT, url):
            raise ValueError("the site's robots.txt does not allow it")
        time.sleep(max(0.0, self._last + self._pause - time.monotonic()))
        try:
            return self._session.get(url, timeout=_TIMEOUT, stream=True, allow_redirects=False)
        finally:
            self._last = time.monotonic()
