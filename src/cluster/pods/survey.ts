// One observation of Services and pods. Whatever a run and a route both need is read, or asked, only once.
import type { Client } from '../../kube/client.ts';
import type { Answer } from '../../plan/model/route.ts';
import type { ControlPlane } from './control-plane.ts';
import { FactsReader } from './facts.ts';
import { USUAL_PATIENCE } from './probe.ts';
import { ServiceReader } from './services.ts';
import type { PodViewer, Question } from './viewer.ts';

const keyOf = ({ host, endpoint: { namespace, name, address, ports } }: Question): string =>
  [host, namespace, name, address, ports].join(' ');

const patienceOf = ({ patience = USUAL_PATIENCE }: Question): number => patience;

export class Survey {
  readonly client: Client;
  readonly services: ServiceReader;
  readonly facts: FactsReader;
  readonly controlPlane: ControlPlane;
  readonly #viewer: PodViewer;
  readonly #asked = new Map<string, { answer?: Answer; patience: number }>();
  /** Why some answers may not be the pods' own. */
  doubt?: string;

  constructor(client: Client, viewer: PodViewer) {
    this.client = client;
    this.services = new ServiceReader(client);
    this.facts = new FactsReader(client);
    this.controlPlane = viewer.controlPlane;
    this.#viewer = viewer;
  }

  /** Those that have yet to be asked, each once and with the most patience that any has. Silence may need more. */
  unasked(questions: Question[]): Question[] {
    const patientLast = questions.toSorted((a, b) => patienceOf(a) - patienceOf(b));
    const distinct = new Map(patientLast.map((question) => [keyOf(question), question]));
    return [...distinct.values()].filter((question) => {
      const asked = this.#asked.get(keyOf(question));
      return !asked || (asked.answer?.isSilent === true && asked.patience < patienceOf(question));
    });
  }

  async ask(questions: Question[], onAnswer?: () => void): Promise<void> {
    const unasked = this.unasked(questions);
    const { answers, doubt } = await this.#viewer.look(unasked, onAnswer);
    for (const [index, question] of unasked.entries())
      this.#asked.set(keyOf(question), { answer: answers[index], patience: patienceOf(question) });
    this.doubt ??= doubt;
  }

  /** Undefined if it was not asked. */
  answerTo(question: Question): Answer | undefined {
    return this.#asked.get(keyOf(question))?.answer;
  }
}
