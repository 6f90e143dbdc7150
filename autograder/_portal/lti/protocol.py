"""Speaks LTI 1.3 through pylti1p3, and adds what that leaves to a tool.

A login works once and expires, a launch must have an expiry, and calls go only to the platform.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from time import monotonic
from typing import Any
from urllib.parse import parse_qs, urlsplit

import jwt
import requests
from flask import Response
from jwcrypto.jwk import JWK
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.contrib.flask import FlaskMessageLaunch, FlaskOIDCLogin, FlaskRequest
from pylti1p3.contrib.flask.session import FlaskSessionService
from pylti1p3.exception import LtiKeyException, LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.names_roles import NamesRolesProvisioningService
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector
from pylti1p3.tool_config import ToolConfDict

from ..._errors import UserError
from ..._model.lti import CANVAS, LtiMember, LtiScore, Platform
from ..._services.lti import origin_of
from .claims import Launch, is_learner, read_launch, read_member
from .faults import LaunchRefused, Outage

_LOGIN_SECONDS, _MOST_LOGINS = 300, 20_000
_KEYS_SECONDS, _KEYS_RETRY_SECONDS = 60, 2
_TIMEOUTS = (5, 30)
"""Seconds to connect, and seconds of silence."""
_KEYS_TIMEOUT = 5
_MOST_PAGES = 1000
_SCORE_SCOPE: Any = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
_CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"


def new_keys() -> tuple[str, str]:
    """A private key and its public key, as PEM."""
    key = JWK.generate(kty="RSA", size=2048)
    return key.export_to_pem(private_key=True, password=None).decode(), key.export_to_pem().decode()


def key_set(public_key: str) -> dict[str, Any]:
    return {"keys": [Registration.get_jwk(public_key)]}


class Logins:
    """The nonce of each login that is under way, by its state. The oldest make room."""

    def __init__(self, most: int = _MOST_LOGINS, seconds: float = _LOGIN_SECONDS) -> None:
        self._most, self._seconds, self._lock = most, seconds, threading.Lock()
        self._open: OrderedDict[str, tuple[str, float]] = OrderedDict()

    def add(self, state: str, nonce: str) -> None:
        with self._lock:
            self._open[state] = nonce, monotonic() + self._seconds
            if len(self._open) > self._most:
                self._open.popitem(last=False)

    def take(self, state: str) -> str:
        """The nonce of a login. It is given once, and is "" after that or once it has expired."""
        with self._lock:
            nonce, end = self._open.pop(state, ("", 0))
        return nonce if monotonic() < end else ""


class _OneNonce(FlaskSessionService):
    """The library's own session would keep each launch for a day, and take it again."""

    def __init__(self, request: FlaskRequest, nonce: str = "") -> None:
        super().__init__(request)
        self._nonce = nonce

    def check_nonce(self, nonce: str) -> bool:
        return nonce == self._nonce

    def _set_value(self, key: str, value: object) -> None:
        pass

    def _get_value(self, key: str) -> None:
        return None


class Launches:
    """Takes one platform's logins and launches, within Flask's requests."""

    def __init__(self, platform: Platform) -> None:
        self._platform, self._logins, self._lock = platform, Logins(), threading.Lock()
        self._keys: Any = None
        self._keys_until, self._keys_fault = 0.0, ""

    def login(self, launch_url: str) -> Response:
        """Send the browser back to the LMS, with a state that a cookie ties to this browser."""
        request = FlaskRequest(request_is_secure=launch_url.startswith("https:"))
        if request.get_param("iss") != self._platform.issuer or not request.get_param("login_hint"):
            raise LaunchRefused("It does not come from this course's LMS.")
        login = FlaskOIDCLogin(
            request, _configuration(self._platform), session_service=_OneNonce(request)
        )
        response = login.redirect(launch_url)
        sent = parse_qs(urlsplit(response.location).query)
        self._logins.add(sent["state"][-1], sent["nonce"][-1])
        return response

    def launch(self) -> Launch:
        request, platform = FlaskRequest(), self._platform
        if not (nonce := self._logins.take(request.get_param("state") or "")):
            raise LaunchRefused("It was used before, is too old, or did not begin here.")
        message = FlaskMessageLaunch(
            request,
            _configuration(platform, self._current_keys()),
            session_service=_OneNonce(request, nonce),
        )
        # The login bounds its age, so an LMS whose clock runs a little ahead does no harm.
        message.set_jwt_verify_options(
            {"verify_aud": False, "verify_iat": False, "require": ["exp"]}
        )
        try:
            claims = dict(message.validate().get_launch_data())
            launch = read_launch(claims, platform.kind)
        except Exception as error:  # A token of the wrong shape may raise anything.
            raise LaunchRefused(_why_not(error)) from None
        if claims.get("azp", platform.client_id) != platform.client_id:
            raise LaunchRefused(_REASONS["Client id"])
        if not message.is_resource_launch():
            raise LaunchRefused("This server takes only plain links. Add it to the course as one.")
        return launch

    def _current_keys(self) -> Any:
        """One request at a time asks the LMS. The others go on with the keys that they have."""
        if self._lock.acquire(blocking=self._keys is None):
            try:
                if monotonic() >= self._keys_until:
                    self._fetch_keys()
            finally:
                self._lock.release()
        if self._keys is None:
            raise LaunchRefused(f"The LMS's keys could not be read. {self._keys_fault}", 502)
        return self._keys

    def _fetch_keys(self) -> None:
        try:
            with _explained(), _Session(self._platform, _KEYS_TIMEOUT) as session:
                response = session.get(self._platform.keys_url)
                if not response.ok:
                    raise LtiServiceException("", response)
                self._keys = {"keys": list(response.json()["keys"])}
            self._keys_until = monotonic() + _KEYS_SECONDS
        except UserError as error:
            self._keys_until, self._keys_fault = monotonic() + _KEYS_RETRY_SECONDS, str(error)


_REASONS = {
    "State not found": "It began in another browser, or this one does not keep cookies.",
    "Invalid Nonce": "It belongs to another login.",
    "not found in settings": "It does not come from this course's LMS.",
    "Client id": "It is meant for another tool. Staff should check --client-id.",
    "deployment": "It is from another deployment of the tool. Staff should check --deployment.",
}
"""By words of the library's message, which may also quote what anybody sent."""


def _why_not(error: Exception) -> str:
    cause = error.__cause__
    if isinstance(cause, jwt.ExpiredSignatureError):
        return "It has expired."
    if isinstance(cause, jwt.InvalidSignatureError) or isinstance(error, LtiKeyException):
        return "It does not bear the LMS's signature."
    known = (reason for words, reason in _REASONS.items() if words in str(error))
    return next(known, "It is not a complete LTI 1.3 launch.")


def _configuration(platform: Platform, keys: Any = None) -> ToolConfDict:
    own: Any = {
        "client_id": platform.client_id,
        "deployment_ids": [platform.deployment],
        "auth_login_url": platform.login_url,
        "auth_token_url": platform.token_url,
        "key_set": keys,
    }
    return ToolConfDict({platform.issuer: own})


class Services(ServiceConnector):
    """The platform's roster and gradebook, for one thread. A fault raises a `UserError`."""

    def __init__(self, platform: Platform, private_key: str, public_key: str) -> None:
        registration = _configuration(platform).find_registration(platform.issuer)
        registration.set_tool_private_key(private_key).set_tool_public_key(public_key)
        super().__init__(registration, _Session(platform, _TIMEOUTS))
        self.platform = platform
        self._tokens: dict[str, tuple[str, float]] = {}

    def learners(self, url: str, course: str) -> dict[str, LtiMember]:
        """The course's active learners, by user, from every page of the list or not at all."""
        roster, found = NamesRolesProvisioningService(self, {}), {}
        with self._calling():
            for _ in range(_MOST_PAGES):
                page: Any = roster.get_nrps_data(url)
                if str(page["body"]["context"]["id"]) != course:
                    raise UserError("The LMS answered with another course's list.")
                for it in page["body"]["members"]:
                    if it.get("status", "Active") == "Active" and is_learner(it["roles"]):
                        found[str(it["user_id"])] = read_member(it, self.platform.kind)
                if not (url := page["next_page_url"]):
                    return found
        raise UserError("The LMS's list does not end.")

    def send(self, column: str, user: str, score: LtiScore, submitted_at: str | None) -> None:
        grade = Grade().set_user_id(user).set_score_maximum(score["maximum"])
        if score["given"] is not None:
            grade.set_score_given(score["given"])
        # Moodle blanks a score with any other progress, and takes only a later time than it has.
        grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
        grade.set_timestamp(datetime.now(timezone.utc).isoformat(timespec="milliseconds"))
        if self.platform.kind == CANVAS:
            # By default, Canvas would count each score as a new attempt that was made just now.
            submission = {
                "new_submission": False,
                "submitted_at": submitted_at,
                "preserve_score": score["given"] is not None,
                "prioritize_non_tool_grade": True,
            }
            grade.set_extra_claims({_CANVAS_SUBMISSION: submission})
        gradebook = AssignmentsGradesService(self, {"scope": [_SCORE_SCOPE], "lineitem": column})
        with self._calling():
            gradebook.put_grade(grade)

    def get_access_token(self, scopes: Any) -> str:
        try:
            return super().get_access_token(scopes)
        except LtiServiceException as error:
            raise Outage(
                f"The LMS gave the server no token (HTTP {error.response.status_code}). Check "
                "the public key, the client id and the services that the tool may use."
            ) from None

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with _explained():
                yield
        except Outage:
            self._tokens.clear()  # The LMS may have withdrawn them.
            raise

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, end = self._tokens.get(scope_key, ("", 0))
        return token if monotonic() < end else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._tokens[scope_key] = access_token, monotonic() + float(expires_in) / 2


class _Session(requests.Session):
    """Every request passes through `send`, each step of a redirect too."""

    def __init__(self, platform: Platform, timeout: float | tuple[float, float]) -> None:
        super().__init__()
        self.auth = lambda request: request  # Otherwise a .netrc would take the token's place.
        self._origins = set(map(origin_of, (platform.site, platform.token_url, platform.keys_url)))
        self._timeout = timeout

    def send(self, request: Any, **options: Any) -> requests.Response:
        if (origin := origin_of(request.url)) not in self._origins:
            raise Outage(
                f"The LMS leads to {origin[1]}, port {origin[2]}, which is not the site that "
                "`autograder lti` was given. The server does not call it."
            )
        options["timeout"] = self._timeout
        response = super().send(request, **options)
        # A redirect turns a POST into a GET, whose success would pass for a stored score.
        if request.method == "POST" and response.history:
            raise Outage("The LMS answers with a redirect. Check its site's address.")
        return response


_STATUSES = {
    400: "The user may not be a student there.",
    404: "The column or the user may have been deleted.",
    409: "It has a later score, or its clock is ahead.",
    422: "In Canvas, the assignment must be published and have the student.",
}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except LtiServiceException as error:
        status = error.response.status_code
        said = f"The LMS answered HTTP {status}. {_STATUSES.get(status, '')}".strip()
        raise (Outage if status in (401, 429, 502, 503, 504) else UserError)(said) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Outage("The LMS's answer is not what LTI 1.3 describes.") from None
    except requests.exceptions.SSLError:
        raise Outage(
            "No secure connection to the LMS could be made. If your institution has its own "
            "certificates, name their file in REQUESTS_CA_BUNDLE."
        ) from None
    except requests.RequestException:
        raise Outage("The LMS does not answer.") from None
