"""Settings, read from SESSIONLENS_* environment variables."""

from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from sessionlens_common.errors import UserError
from sessionlens_common.store import Store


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

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, lt=2**16)
    metrics_port: int | None = Field(default=None, ge=0, lt=2**16)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    idle_minutes: float = Field(default=30, gt=0)
    resend_seconds: float = Field(default=10, gt=0)
    bulk_in_flight: int = Field(default=512, ge=1, le=4096)
    bulk_beside_live: int = Field(default=4, ge=1, le=4096)

    @classmethod
    def load(cls) -> "Settings":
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
