"""Settings, read from SESSIONLENS_* environment variables."""

import os
import re
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sessionlens_common.errors import UserError
from sessionlens_common.store import Store


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "sessionlens"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SESSIONLENS_", env_ignore_empty=True)

    data: Path = Path("sessionlens-data")
    database_url: SecretStr | None = None
    models: Path | None = None
    other_models: Path | None = None

    kafka: str | None = None
    kafka_tls: bool = False
    kafka_ca_file: Path | None = None
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    kafka_username: str = ""
    kafka_password: SecretStr = SecretStr("")
    kafka_idempotent: bool = True
    kafka_partitions: int = Field(default=6, ge=1)
    kafka_replication: int = Field(default=1, ge=1)
    kafka_session_seconds: float = Field(default=10, gt=0)
    triton: str | None = None

    speech_models: Path = Field(default_factory=lambda: _cache() / "speech")
    name_models: Path = Field(default_factory=lambda: _cache() / "names")
    whisper: str = Field(default="small", pattern=r"^[\w.-]+$")
    speech_threads: int | None = Field(default=None, ge=1)
    live_workers: int = Field(default=2, ge=1, le=64)

    suggestions: bool = True
    audio: bool = True
    audio_days: float | None = Field(default=None, gt=0)
    text_days: float | None = Field(default=None, gt=0)

    url: str = "http://127.0.0.1:8000"
    monitor_port: int = Field(default=8501, ge=0, lt=2**16)
    monitor: bool = True
    monitor_url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+/?$")
    smtp_url: SecretStr | None = None
    mail_from: str = "sessionlens@localhost"
    webhook_url: SecretStr | None = None
    remind_minutes: float = Field(default=15, gt=0)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, lt=2**16)
    metrics_port: int | None = Field(default=None, ge=0, lt=2**16)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    idle_minutes: float = Field(default=30, gt=0)
    resend_seconds: float = Field(default=10, gt=0)
    bulk_in_flight: int = Field(default=512, ge=1, le=4096)
    bulk_beside_live: int = Field(default=4, ge=1, le=4096)

    @property
    def monitor_link(self) -> str:
        return (self.monitor_url or f"http://127.0.0.1:{self.monitor_port}").rstrip("/")

    @field_validator("smtp_url", "webhook_url")
    @classmethod
    def _addressable(cls, url: SecretStr | None, field: ValidationInfo) -> SecretStr | None:
        """Found out at the start, and not when a safety flag is waiting."""
        scheme = "smtp" if field.field_name == "smtp_url" else "http"
        if url and not re.match(rf"{scheme}s?://[^\s/]", url.get_secret_value()):
            raise ValueError(f"it must start with {scheme}:// or {scheme}s://")
        return url

    @classmethod
    def load(cls) -> Settings:
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            raise UserError(f"SESSIONLENS_{str(first['loc'][0]).upper()}: {first['msg']}") from None

    def open_store(self) -> Store:
        if self.database_url:
            return Store.postgres(self.database_url.get_secret_value())
        if self.kafka:
            raise UserError("services on Kafka share Postgres: set SESSIONLENS_DATABASE_URL")
        return Store.in_folder(self.data)
