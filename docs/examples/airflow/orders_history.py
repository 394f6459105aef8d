"""Capture each day's orders export, and stop the DAG if the gate fails.

Set the Airflow variables `orders_exports` (a folder) and `pwhist_config` (the path
of pwhist.yaml, which has the job and names the store).
The task must run on the machine whose local disk has the store.
"""

from datetime import datetime, timezone

from airflow.exceptions import AirflowException, AirflowFailException
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

VERDICTS = {1: "the gate failed", 3: "cannot tell what changed"}


class PwhistOperator(BashOperator):
    """Retries an error, but never a verdict about the data."""

    def execute(self, context):
        command = ["bash", "-c", self.bash_command]
        code = self.subprocess_hook.run_command(command, env=self.get_env(context)).exit_code
        if code in VERDICTS:
            raise AirflowFailException(f"pwhist exited {code}: {VERDICTS[code]}")
        if code != 0:
            raise AirflowException(f"pwhist exited {code}")


# A run that is triggered by hand or by an asset may have no logical date.
MOMENT = "(dag_run.logical_date or dag_run.run_after)"

with DAG(
    "orders_history",
    schedule="30 4 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=1,
):
    check = PwhistOperator(
        task_id="check",
        retries=2,
        # Templated values go through the environment, so the shell never parses them.
        bash_command="""
            exec pwhist capture --config "$CONFIG" --id "$SNAPSHOT" --time "$MOMENT" --allow-first
        """,
        env={
            "CONFIG": "{{ var.value.pwhist_config }}",
            "ORDERS_EXPORTS": "{{ var.value.orders_exports }}",
            "SNAPSHOT": "{{ dag.dag_id }}.{{ task.task_id }}.{{ run_id }}",
            "MOMENT": "{{ " + MOMENT + ".isoformat() }}",
            "DAY": "{{ " + MOMENT + " | ds }}",
        },
        append_env=True,
    )

    check >> EmptyOperator(task_id="publish")
