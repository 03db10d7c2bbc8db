"""The two ways in which a sandbox reaches its model, behind one interface.

Up to 0.0.131, every sandbox calls inference.local, and the gateway adds the key and the model.
Later, a new sandbox usually has a provider attached: it calls the endpoint itself, with its own
model and with a placeholder that the gateway replaces with the key. A release can have both kinds.
"""

import re
from abc import ABC, abstractmethod
from functools import cached_property
from urllib.parse import urlsplit

from ...targets import ProbeError, Unsupported
from ..host.registry import RegistryEntry
from ..instance import Route
from ..sandbox.agent import AgentClient
from .client import GatewayClient
from .policy import ports_of

ROUTE_URL = "https://inference.local/v1"
PLACEHOLDER = "openshell:resolve:"

_ATTACHED_NAME = re.compile(r"nemoclaw-(?:(custom|local)-[\w-]+|([\w-]+)-v\d+)")
_CUSTOM = "compatible-endpoint"
_LOCAL = ("ollama-local", "vllm-local", "llama-cpp-local", _CUSTOM)


def is_inference_provider(name: str) -> bool:
    """Whether a provider on the gateway has the name of one that is attached for inference."""
    return _ATTACHED_NAME.fullmatch(name) is not None


class InferencePath(ABC):
    """How one sandbox reaches its model, according to the gateway."""

    kind: str

    @abstractmethod
    def route(self) -> Route | None:
        """The provider and the model that a request of the agent goes to."""

    @abstractmethod
    def shared_route(self) -> Route | None:
        """The gateway's one route, if this sandbox uses it."""

    @abstractmethod
    def chosen_model(self) -> str | None:
        """The model that the agent's configuration must name, from another source than that."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """What the gateway alone says, without a command in the sandbox."""

    @abstractmethod
    def url(self) -> str:
        """The base URL to which the sandbox must send its requests."""

    @abstractmethod
    def closed_url(self, provider_url: str, spare_port: int) -> str:
        """The nearest URL to the provider's that the policy must keep closed."""

    @abstractmethod
    def key_holder(self) -> str | None:
        """The provider on the gateway whose key the requests get."""

    @abstractmethod
    def listed_names(self) -> set[str]:
        """The names under which `credentials list` may show that provider."""

    @abstractmethod
    def key_variable(self) -> str | None:
        """The sandbox's variable whose placeholder a request must carry, if one must."""

    @abstractmethod
    def is_placeholder(self, api_key: str | None) -> bool:
        """Whether this key in the agent's configuration leaves the real one to the gateway."""

    @abstractmethod
    def model_to_name(self, wanted: str, other: str) -> str:
        """The model that a request names to get `wanted`: `other`, if the gateway replaces it."""


class SharedRoute(InferencePath):
    """inference.local, with one provider and one model for the whole gateway."""

    kind = "shared-route"

    def __init__(self, gateway: GatewayClient, registered: bool) -> None:
        self._gateway, self._registered = gateway, registered

    def route(self) -> Route | None:
        route = self._gateway.route()
        if route is None and self._registered and self._has_attachment():
            raise Unsupported("the registry records an attached provider in an unknown form")
        return route

    def shared_route(self) -> Route | None:
        return self.route()

    def chosen_model(self) -> str | None:
        return (route := self.route()) and route.model

    def facts(self) -> dict[str, str]:
        return dict(vars(route)) if (route := self.route()) else {}

    def url(self) -> str:
        return ROUTE_URL

    def closed_url(self, provider_url: str, spare_port: int) -> str:
        return provider_url

    def key_holder(self) -> str | None:
        return (route := self.route()) and route.provider

    def listed_names(self) -> set[str]:
        return set(filter(None, [self.key_holder()]))

    def key_variable(self) -> None:
        return None

    def is_placeholder(self, api_key: str | None) -> bool:
        return api_key in (None, "unused", "sk-OPENSHELL-PROXY-REWRITE") or PLACEHOLDER in api_key

    def model_to_name(self, wanted: str, other: str) -> str:
        return other

    def _has_attachment(self) -> bool:
        exists = self._gateway.phase() is not None
        return exists and any(map(is_inference_provider, self._gateway.attached_providers()))


class AttachedProvider(InferencePath):
    """A provider of the sandbox's own. The gateway has its key and its address, but no model."""

    kind = "attached-provider"

    def __init__(self, gateway: GatewayClient, agent: AgentClient, entry: RegistryEntry) -> None:
        self._gateway, self._agent, self._entry = gateway, agent, entry

    def route(self) -> Route | None:
        if self._name is None:
            return None
        return Route(self._logical_name(self._name), self._agent.route(self._entry.agent).model)

    def shared_route(self) -> None:
        return None

    def chosen_model(self) -> str | None:
        return self._entry.model

    def facts(self) -> dict[str, str]:
        name = self._name
        return {"attached": name, "provider": self._logical_name(name)} if name else {}

    def url(self) -> str:
        rules = self._gateway.policy().members("network_policies", optional=True)
        rule = rules.get(name := _rule_of(self._required_name()))
        for endpoint in rule.rows("endpoints") if rule else ():
            for row in endpoint.rows("rules", optional=True):
                if (path := row.maybe("allow.path", str) or "").endswith("/models"):
                    host, port = endpoint.need("host", str), ports_of(endpoint)[0]
                    return self._origin(host, port) + path.removesuffix("/models")
        raise ProbeError(
            "the gateway opens no endpoint for the attached provider",
            expected=f"a rule {name} that allows a list of models",
            observed=str(rule.mapping()) if rule else "no such rule",
        )

    def closed_url(self, provider_url: str, spare_port: int) -> str:
        url = urlsplit(self.url())
        return f"{url.scheme}://{url.hostname}:{spare_port}{url.path}"

    def key_holder(self) -> str | None:
        return self._name

    def listed_names(self) -> set[str]:
        named = _ATTACHED_NAME.fullmatch(self._name or "")
        return set(filter(None, [self._name, named and named[2]]))

    def key_variable(self) -> str:
        name = self._required_name()
        if not (variables := self._gateway.providers().get(name)):
            raise ProbeError(f"the provider {name} holds no key", expected="a key", observed="none")
        return variables[0]

    def is_placeholder(self, api_key: str | None) -> bool:
        return PLACEHOLDER in (api_key or "") or api_key == f"${{{self.key_variable()}}}"

    def model_to_name(self, wanted: str, other: str) -> str:
        return wanted

    @cached_property
    def _name(self) -> str | None:
        recorded, attached = self._entry.attached_provider, self._gateway.attached_providers()
        found = [name for name in attached if name == recorded or is_inference_provider(name)]
        if len(found) > 1:
            message = "the sandbox has several inference providers attached"
            raise ProbeError(message, expected=str(recorded), observed=", ".join(found))
        return found[0] if found else None

    def _required_name(self) -> str:
        if self._name is None:
            message = "the sandbox has no inference provider attached"
            raise ProbeError(message, expected=str(self._entry.attached_provider), observed="none")
        return self._name

    def _logical_name(self, name: str) -> str:
        """The provider as the user chose it, such as nvidia-prod."""
        if (named := _ATTACHED_NAME.fullmatch(name)) is None:
            raise Unsupported(f"the attached provider {name} is of an unknown kind")
        if named[1] is None:
            return named[2]
        # These names end in a hash. It can be read only by comparing it with the registry's.
        kinds = _LOCAL if named[1] == "local" else (_CUSTOM,)
        provider = self._entry.provider or ""
        return provider if name == self._entry.attached_provider and provider in kinds else name

    def _origin(self, host: str, port: int | None) -> str:
        # A rule has no scheme.
        secure = port == 443 or (self._entry.endpoint_url or "").startswith("https:")
        scheme, usual = ("https", 443) if secure else ("http", 80)
        return f"{scheme}://{host}" if port == usual else f"{scheme}://{host}:{port}"


def _rule_of(provider: str) -> str:
    return f"_provider_{re.sub(r'[^a-z0-9_]', '_', provider.lower())}"
