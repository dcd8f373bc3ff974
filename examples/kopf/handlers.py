"""A Kopf operator whose admission webhook wants an owner on each ConfigMap."""

import functools
import math
import ssl
from pathlib import Path

import kopf

MOUNT = Path("/tmp/k8s-webhook-server/serving-certs")


@functools.lru_cache(maxsize=1)
def context_for(folder: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    return context


def use_newest_certificate(connection: ssl.SSLObject, *_: object) -> None:
    # The kubelet writes each version of the Secret to a new folder, and links to it.
    connection.context = context_for((MOUNT / "tls.crt").resolve().parent)


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: object) -> None:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.sni_callback = use_newest_certificate
    # The chart renders the configuration, so settings.admission.managed stays unset.
    settings.admission.server = kopf.WebhookServer(
        addr="0.0.0.0",
        port=9443,
        certfile=MOUNT / "tls.crt",
        pkeyfile=MOUNT / "tls.key",
        context=context,
        # Kopf's own reload closes the port and all connections, which fails requests.
        file_check_interval=math.inf,
    )
    # Watching CRDs and namespaces would take rights that this operator does not need.
    settings.scanning.disabled = True


@kopf.on.validate("configmaps", id="owner")
def check_owner(labels: kopf.Labels, warnings: list[str], **_: object) -> None:
    if labels.get("owner") == "nobody":
        raise kopf.AdmissionError('The label "owner" must name someone.')
    if "owner" not in labels:
        warnings.append('admitted by Kopf, but it lacks the label "owner"')
